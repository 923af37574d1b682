// The public types of a mesh. They stand apart so that a user's compiler need not read libp2p's.
import type { RunStats } from "../../engine/engine.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Workflow } from "../../workflow/public.ts";
import type { RunOptions } from "../run.ts";

/** What a peer tells of itself, or of its share in the workflow that is named. */
export type MeshEvent = RunEvent & { readonly workflow?: string };

export interface ConnectOptions {
  /** The key's file. */
  readonly key: string;
  /** `HOST:PORT` of any members. One that answers is enough. */
  readonly join?: readonly string[];
  /** Finds members on the local network by multicast, and lets them find this one. */
  readonly mdns?: boolean;
  /** Gets notes and warnings. Without it, warnings go to standard error. */
  onEvent?(event: MeshEvent): void;
}

export interface MeshOptions extends ConnectOptions {
  /** `HOST:PORT`. If absent, any free port on loopback. */
  readonly listen?: string;
  readonly tags?: readonly string[];
  /** Folders of users' modules and packages to offer. */
  readonly operators?: readonly string[];
  /** Grants, such as `read:data` or `net:127.0.0.1:9000`. */
  readonly allow?: readonly string[];
  /** For nodes whose `needs` ask for some: bytes a second, or as `100MB/s`. */
  readonly bandwidth?: number | string;
  /** A folder in which to keep members, deployed workflows and nodes' state over a restart. */
  readonly state?: string;
}

/** This process, as a peer of a mesh. */
export interface Mesh {
  readonly id: string;
  /** Each `HOST:PORT` at which it listens. */
  readonly addresses: readonly string[];
  /** Runs a workflow until it ends or this peer leaves. Sensors and actuators with no `where` stay here. */
  run(workflow: Workflow, options?: Pick<RunOptions, "pace" | "adapt" | "onEvent">): Promise<MeshRun>;
  /** Leaves a workflow running in the mesh, in place of any of the same name. */
  deploy(workflow: Workflow, options?: DeployOptions): Promise<WorkflowSummary>;
  stop(name: string): Promise<void>;
  status(): Promise<MeshStatus>;
  /** Ends its runs, hands its other work over, and closes. */
  leave(): Promise<void>;
}

export interface DeployOptions {
  /** Plays recorded input by the clock, this many times faster than real time. */
  readonly pace?: number;
  /** False keeps one plan, whatever it turns out to cost. */
  readonly adapt?: boolean;
}

/** A workflow that a peer runs over the mesh, and that ends with that peer. */
export interface MeshRun {
  /** Settles when all input has ended and been delivered. Rejects if the run failed. */
  readonly finished: Promise<RunStats>;
  /** Other peers' counts are up to a second old. */
  stats(): RunStats;
  /** Takes no more input, and drains what is under way. */
  stop(): Promise<RunStats>;
  /** Ends at once. */
  abort(): Promise<RunStats>;
}

export interface PeerSummary {
  readonly id: string;
  readonly address: string | undefined;
  /** The rest is absent for a peer that did not answer. */
  readonly host?: string;
  readonly tags?: readonly string[];
  /** The share of its main thread that its nodes take. */
  readonly load?: number;
  /** From the peer that asks. */
  readonly roundTripMs?: number;
  /** Its clock less that of the peer that asks. */
  readonly clockOffsetMs?: number;
}

export interface NodeSummary {
  /** Its owner. */
  readonly peer: string | undefined;
  /** How often it has changed owner. */
  readonly moves: number;
  readonly behavior: string | undefined;
  /** Objects a second that it lately emitted or acted on. */
  readonly rate: number | undefined;
  /** Since its owner took it on. */
  readonly stats: NodeStats | undefined;
  /** Objects lost on the way to it, by reason. */
  readonly lost: Readonly<Record<string, number>>;
  /** By peer, the calls that it has served under `spread`. */
  readonly served: Readonly<Record<string, number>>;
  /** Why it is not running, where peers can say. */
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

export interface MeshStatus {
  readonly peers: readonly PeerSummary[];
  readonly workflows: readonly WorkflowSummary[];
}
