import type { Cancel } from "../../core/clock.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { tapOf } from "../channel/outlet.ts";
import type { RunController } from "../run/run-controller.ts";
import type { Task } from "../task/processor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import { outputsOf } from "./taps.ts";

/** The most that one `take` gives. */
export const MOST_SAMPLED = 200;
const MOST_BYTES = 2 ** 18;
/** Past its quota, a sampler of objects keeps only the newest, for up to this many. */
const MOST_FOLLOWED = 4_096;

/** What a sampler keeps of each object. `matches` has the times of the members of each result of a fusion. */
export interface Samples {
  /** `isLetGo` marks the last before the sampler let go, so newer ones may have passed. */
  readonly objects: { readonly value: unknown; readonly header: Header; readonly isLetGo?: boolean };
  readonly times: Micros;
  readonly matches: (Micros | null)[];
}

export interface SampleSpec<Kind extends keyof Samples = keyof Samples> {
  readonly kind: Kind;
  readonly node: string;
  readonly port: string;
  /** How many objects to keep at most. The last is the newest. */
  readonly most?: number;
  /** Frames from another peer are shrunk to fit a square of this many pixels. */
  readonly side?: number;
}

/** Takes a few objects from any node and then lets go of it, so that a fast channel pays for those alone. */
export class Sampler<Kind extends keyof Samples = keyof Samples> {
  readonly spec: SampleSpec<Kind>;
  private readonly run: RunController;
  private items: unknown[] = [];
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
    const tap = tapOf(kind === "times" ? (_, header) => this.add(header.time) : this.keeperOfObjects());
    task.outlet(port).connect(tap);
    return () => task.outlet(port).disconnect(tap);
  }

  private keeperOfObjects(): (value: unknown, header: Header) => void {
    const { items } = this;
    let quota = Math.min(this.spec.most ?? MOST_SAMPLED, MOST_SAMPLED);
    let count = 0;
    return (value, header) => {
      if (count === 0 && quota > 1) quota = Math.min(quota, Math.ceil(MOST_BYTES / (sizeOf(value) || 1)));
      const isLetGo = ++count === MOST_FOLLOWED;
      items[Math.min(count, quota) - 1] = { value, header, isLetGo };
      if (isLetGo) this.release();
    };
  }

  private add(item: unknown): void {
    if (this.items.push(item) >= MOST_SAMPLED) this.release();
  }
}
