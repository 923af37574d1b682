import { UNMATCHED_PORT } from "../../core/stream.ts";
import type { Sampler, Samples } from "../../engine/observe/sampler.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";

/** The samplers of one view. An edit or a new run may change what they must read, so each `take` names that again. */
export class Samplers {
  private readonly kept = new Map<string, Sampler>();
  private run: RunHandle | undefined;

  take<Kind extends keyof Samples>(
    run: RunHandle | undefined,
    kind: Kind,
    node: string,
    port?: string,
  ): Samples[Kind][] {
    if (run !== this.run) this.release();
    this.run = run;
    if (!run) return [];
    const name = `${kind} ${node}.${port}`;
    const sampler = (this.kept.get(name) as Sampler<Kind> | undefined) ?? run.sampler(kind, node, port);
    this.kept.set(name, sampler);
    return sampler.take();
  }

  /** An actuator emits nothing, so what goes into it stands for it. */
  takeObjects(run: RunHandle | undefined, name: string, port?: string): Samples["objects"][] {
    const node = run?.node(name);
    const [input] = node?.operator?.role === "actuator" && port !== UNMATCHED_PORT ? node.inputs : [];
    return this.take(run, "objects", input?.node ?? name, input?.port ?? port);
  }

  release(): void {
    for (const sampler of this.kept.values()) sampler.release();
    this.kept.clear();
  }
}
