import type { SampleSpec, Samples } from "../../engine/observe/sampler.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";

export type Bounds = Pick<SampleSpec, "most" | "side">;

export interface Taker<Kind extends keyof Samples = keyof Samples> {
  take(): Samples[Kind][];
  release(): void;
}

/** A run as the editor and `tutti watch` know it: this process's own, or one in a mesh that it takes no part in. */
export interface WatchedRun extends Pick<RunHandle, "workflow" | "node" | "modelled" | "revise" | "stats"> {
  readonly plan: { readonly outcome: { readonly delay: number } } | undefined;
  /** Only a process that takes part can be given every object. */
  readonly subscribe?: RunHandle["subscribe"];
  sampler<Kind extends keyof Samples>(kind: Kind, node: string, port?: string, bounds?: Bounds): Taker<Kind>;
  stop(): Promise<unknown>;
  abort(): Promise<unknown>;
}
