// The public types of a mesh. They stand apart so that a user's compiler need not read libp2p's.
import type { DeployOptions, MeshEvent, WorkflowSummary } from "../../cluster/deploy/types.ts";
import type { Run } from "../../engine/run/run.ts";
import type { Workflow } from "../../workflow/public.ts";
import type { RunOptions } from "../run.ts";

export interface ConnectOptions {
  /** The key's file, or the line that it holds. */
  readonly key: string;
  /** `HOST:PORT` of any members. One that answers is enough. */
  readonly join?: readonly string[];
  /** Finds members on the local network by multicast, and lets them find this one. */
  readonly mdns?: boolean;
  /** Gets notes and warnings. Without it, warnings go to standard error. */
  onEvent?(event: MeshEvent): void;
}

export interface MeshOptions extends ConnectOptions {
  /** What messages and `status` call it. If absent, the name that `state` remembers, or else a random one. */
  readonly name?: string;
  /** `HOST:PORT`. If absent, any free port on loopback. */
  readonly listen?: string;
  readonly tags?: readonly string[];
  /** Folders of users' modules and packages to offer. */
  readonly operators?: readonly string[];
  /** Grants, such as `read:data`, `net:127.0.0.1:9000` or `code`. */
  readonly allow?: readonly string[];
  /** For nodes whose `needs` ask for some: bytes a second, or as `100MB/s`. */
  readonly bandwidth?: number | string;
  /** A folder in which to keep members, deployed workflows and nodes' state over a restart. */
  readonly state?: string;
}

/** This process, as a peer of a mesh. */
export interface Mesh {
  /** New at each start. */
  readonly id: string;
  readonly name: string;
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

/** A workflow that a peer runs over the mesh, and that ends with that peer. */
export interface MeshRun extends Run {}

export interface PeerSummary {
  readonly id: string;
  readonly name: string;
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

export interface MeshStatus {
  readonly peers: readonly PeerSummary[];
  readonly workflows: readonly WorkflowSummary[];
}
