import type { RunEvent } from "../../engine/observe/events.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";

// Public types. They stand apart so that a user's compiler need not read zod's.

/** What a peer tells of itself, or of its share in the workflow that is named. */
export type MeshEvent = RunEvent & { readonly workflow?: string };

export interface DeployOptions {
  /** Plays recorded input by the clock, this many times faster than real time. */
  readonly pace?: number;
  /** False keeps one plan, whatever it turns out to cost. */
  readonly adapt?: boolean;
}

export interface NodeSummary {
  /** Its owner. */
  readonly peer: string | undefined;
  /** How often it has changed owner. */
  readonly moves: number;
  readonly behavior: string | undefined;
  /** Objects a second that it lately emitted or acted on. */
  readonly rate: number | undefined;
  /** They go with the node when it moves. */
  readonly stats: NodeStats | undefined;
  /** Objects lost on the way to it, by reason. */
  readonly lost: Readonly<Record<string, number>>;
  /** By peer, the calls that it has served under `spread`. */
  readonly served: Readonly<Record<string, number>>;
  /** The peers that listen to a sensor in case its owner is lost. */
  readonly standbys: readonly string[];
  /** What the loss of its peer would cost, and what would mend that. Absent if nothing. */
  readonly risk: string | undefined;
  /** Objects that it may have been given twice, or not at all, at a failover. */
  readonly doubtful: number;
  /** The latest spans, in microseconds, in which no peer listened to a sensor. `from` is absent where it is not known. */
  readonly gaps: readonly { readonly from: number | undefined; readonly to: number }[];
  /** Why it is not running, or what has gone wrong with it, where peers can say. */
  readonly problems: readonly string[];
}

export interface WorkflowSummary {
  readonly name: string;
  readonly version: string;
  readonly phase: "running" | "finished";
  /** The peer that runs it and waits for its end. Absent if it was deployed. */
  readonly origin: string | undefined;
  readonly nodes: Readonly<Record<string, NodeSummary>>;
}
