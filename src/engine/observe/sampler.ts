import type { Cancel } from "../../core/clock.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { tapOf } from "../channel/outlet.ts";
import type { RunController } from "../run/run-controller.ts";
import type { Task } from "../task/processor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import { outputsOf } from "./taps.ts";

/** Each is for one `take`. */
export const MOST_SAMPLED = 200;
const MOST_BYTES = 2 ** 18;

/** What a sampler keeps of each object. `matches` has the times of the members of each result of a fusion. */
export interface Samples {
  readonly objects: { readonly value: unknown; readonly header: Header };
  readonly times: Micros;
  readonly matches: (Micros | null)[];
}

export interface SampleSpec<Kind extends keyof Samples = keyof Samples> {
  readonly kind: Kind;
  readonly node: string;
  readonly port: string;
}

/** Takes a few objects from any node and then lets go of it, so that a fast channel pays for those alone. */
export class Sampler<Kind extends keyof Samples = keyof Samples> {
  readonly spec: SampleSpec<Kind>;
  private readonly run: RunController;
  private items: unknown[] = [];
  private quota = MOST_SAMPLED;
  private detach: Cancel | undefined;

  constructor(run: RunController, spec: SampleSpec<Kind>) {
    this.run = run;
    this.spec = spec;
  }

  /** Gives what has come since the last call, and starts again. From another peer, it comes one call later. */
  take(): Samples[Kind][] {
    const { items, run, spec } = this;
    const task = run.tasks.find(spec.node);
    this.items = [];
    this.release();
    if (task) this.detach = this.attach(task);
    return (task || !run.peers ? items : run.peers.sample(this)) as Samples[Kind][];
  }

  release(): void {
    this.detach?.();
    this.detach = undefined;
  }

  private attach(task: Task): Cancel | undefined {
    const { kind, port } = this.spec;
    if (kind === "matches") {
      const note = (members: readonly (Header | undefined)[]): void =>
        this.add(members.map((member) => member?.time ?? null));
      return task instanceof ProcessorTask ? task.watchFusion(note) : undefined;
    }
    if (!outputsOf(task.node).includes(port)) return undefined;
    const tap = tapOf((value, header) => {
      if (kind === "objects" && this.items.length === 0)
        this.quota = Math.min(MOST_SAMPLED, MOST_BYTES / sizeOf(value));
      this.add(kind === "times" ? header.time : { value, header });
    });
    task.outlet(port).connect(tap);
    return () => task.outlet(port).disconnect(tap);
  }

  private add(item: unknown): void {
    if (this.items.push(item) >= this.quota) this.release();
  }
}
