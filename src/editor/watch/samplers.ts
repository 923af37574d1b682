import { UNMATCHED_PORT } from "../../core/stream.ts";
import type { Samples } from "../../engine/observe/sampler.ts";
import type { Bounds, Taker, WatchedRun } from "./watched-run.ts";

/** The samplers of one view. An edit or a new run may change what they must read, so each `take` names that again. */
export class Samplers {
  private readonly kept = new Map<string, Taker>();
  private readonly bounds: Bounds;
  private run: WatchedRun | undefined;

  constructor(bounds: Bounds) {
    this.bounds = bounds;
  }

  take<Kind extends keyof Samples>(
    run: WatchedRun | undefined,
    kind: Kind,
    node: string,
    port?: string,
  ): Samples[Kind][] {
    if (run !== this.run) this.release();
    this.run = run;
    if (!run) return [];
    const name = `${kind} ${node}.${port}`;
    const sampler =
      (this.kept.get(name) as Taker<Kind> | undefined) ?? run.sampler(kind, node, port, this.bounds);
    this.kept.set(name, sampler);
    return sampler.take();
  }

  /** The newest comes last. An actuator emits nothing, so what goes into it, by any input, stands for it. */
  takeObjects(run: WatchedRun | undefined, name: string, port: string): Samples["objects"][] {
    const node = run?.node(name);
    // Where only other peers have the operator, only its counts tell its role.
    const role = node?.operator?.role ?? (node?.use && !node.operator && run?.stats().nodes[name]?.role);
    if (!node || role !== "actuator" || port === UNMATCHED_PORT) return this.take(run, "objects", name, port);
    const outputs = new Map(node.inputs.map((input) => [`${input.node}.${input.port}`, input]));
    const objects = [...outputs.values()].flatMap((input) =>
      this.take(run, "objects", input.node, input.port),
    );
    return outputs.size > 1 ? objects.sort((a, b) => a.header.enteredAt - b.header.enteredAt) : objects;
  }

  release(): void {
    for (const sampler of this.kept.values()) sampler.release();
    this.kept.clear();
  }
}
