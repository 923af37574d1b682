import { PoolDirectory } from "../../cluster/directory/directory.ts";
import { poolName } from "../../cluster/directory/screening.ts";
import { MeshPeer } from "../../cluster/peer.ts";
import { Rpc } from "../../cluster/rpc.ts";
import type { ClusterRun } from "../../cluster/run/cluster-run.ts";
import type { ClusterEvent } from "../../cluster/run/deployment.ts";
import { describeRun } from "../../cluster/run/describe.ts";
import type { Substrate } from "../../cluster/substrate.ts";
import { guarded } from "../../core/eventually.ts";
import type { Params } from "../../core/params.ts";
import type { Micros } from "../../core/time.ts";
import { modeOf } from "../../engine/run/node-kinds.ts";
import type { Behaviors } from "../../engine/run/version.ts";
import { control } from "../../operators/control.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import { runUntil } from "../run-until.ts";
import { chargingExecutors } from "./charge.ts";
import { type Arrival, withCollectors } from "./stand-ins.ts";

export interface MeshOptions {
  /** Stands between a peer and the network. */
  wrap?(peer: SimulatedPeer): Substrate;
  /** The processor time that one call of a node's operator takes. */
  cost?(node: string, params: Params, peer: SimulatedPeer): Micros;
}

export interface WorkflowOptions {
  readonly workflow: Workflow;
  /** Whether a peer fits a node. */
  fits(peer: SimulatedPeer, node: WorkflowNode): boolean;
  /** Which nodes share a pool. If absent, each has its own. */
  poolOf?(node: WorkflowNode): string;
  readonly origin?: { readonly peer: SimulatedPeer; readonly nodes: Iterable<string> };
  readonly pace?: number;
  readonly adapts?: boolean;
  /** Runs the workflow's own actuators, and so notes nothing. */
  readonly keepsActuators?: boolean;
  readonly behaviors?: Behaviors;
}

export type SimulatedEvent = (
  | (ClusterEvent & { readonly workflow: string })
  | { readonly type: "malformed"; readonly message: string }
) & { readonly at: Micros; readonly on: SimulatedPeer };

/** Real mesh peers on a simulated network. */
export class SimulatedMesh {
  readonly network: SimulatedNetwork;
  readonly events: SimulatedEvent[] = [];
  private readonly options: MeshOptions;
  private readonly directories = new Map<SimulatedPeer, PoolDirectory>();
  private readonly peers = new Map<SimulatedPeer, MeshPeer>();

  constructor(network: SimulatedNetwork, options: MeshOptions = {}) {
    this.network = network;
    this.options = options;
  }

  /** Made when first asked for, since most of a large network's peers only route lookups. */
  peerOn(host: SimulatedPeer): MeshPeer {
    const known = this.peers.get(host);
    if (known) return known;
    const { wrap, cost } = this.options;
    const { clock } = this.network;
    const substrate = wrap?.(host) ?? host;
    const onMalformed = (_: unknown, message: string): void =>
      void this.events.push({ type: "malformed", message, at: clock.now(), on: host });
    const peer = new MeshPeer({
      substrate,
      directory: this.directoryOn(host),
      rpc: new Rpc(substrate, (message) => onMalformed(undefined, message)),
      threads: { createExecutor: cost && chargingExecutors(host, cost) },
      onMalformed,
    });
    this.peers.set(host, peer);
    return peer;
  }

  directoryOn(host: SimulatedPeer): PoolDirectory {
    const roundTrip = 2 * this.network.topology.longestDelay;
    const directory = this.directories.get(host) ?? new PoolDirectory(host, { tags: [], roundTrip });
    this.directories.set(host, directory);
    return directory;
  }

  /** Runs until `done`, or the true time `limit`, and says whether it was done. Promises settle on the way. */
  runUntil(done: () => boolean, limit: Micros): Promise<boolean> {
    return runUntil(this.network.clock, done, limit);
  }
}

/** A workflow on simulated peers, whose actuators only note what they are given. */
export class SimulatedWorkflow {
  readonly name: string;
  readonly workflow: Workflow;
  /** By actuator. */
  readonly arrivals = new Map<string, Arrival[]>();
  private readonly mesh: SimulatedMesh;
  private readonly options: WorkflowOptions;
  /** Each peer's part in it. */
  readonly shares = new Map<SimulatedPeer, ClusterRun>();
  private eventsSeen = 0;
  private hasFinished = false;

  constructor(mesh: SimulatedMesh, options: WorkflowOptions) {
    this.mesh = mesh;
    this.options = options;
    this.workflow = options.workflow;
    this.name = options.workflow.name;
    for (const { name, operator } of options.workflow.nodes)
      if (operator?.role === "actuator" && operator !== control) this.arrivals.set(name, []);
  }

  /** Whether the origin, or with none any peer, has learnt that all has been delivered. */
  get finished(): boolean {
    const { events } = this.mesh;
    for (; this.eventsSeen < events.length; this.eventsSeen++) {
      const event = events[this.eventsSeen];
      if (event?.type !== "finished" || event.workflow !== this.name) continue;
      this.hasFinished ||= event.on === (this.options.origin?.peer ?? event.on);
    }
    return this.hasFinished;
  }

  /** Tells peers of the workflow, as a registry would. Those that fit no node need not be told. */
  startOn(hosts: Iterable<SimulatedPeer>): void {
    const { workflow, origin, pace, behaviors, fits, poolOf } = this.options;
    const mode = modeOf(workflow.nodes, pace);
    for (const host of hosts) {
      if (this.shares.has(host)) continue;
      const note = (node: string, arrival: Omit<Arrival, "at" | "peer">): void =>
        void this.arrivals.get(node)?.push({ ...arrival, at: host.machine.trueTime(), peer: host.id });
      const { mesh, name } = this;
      const share = mesh.peerOn(host).add({
        id: name,
        version: {
          serial: 1,
          workflow: this.options.keepsActuators ? workflow : withCollectors(workflow, note),
          behaviors: behaviors ?? {},
          fixed: new Set(origin?.nodes),
          poolOf: (node) => poolOf?.(node) ?? poolName(`${name}.${node.name}`, node),
          fits: (node) => fits(host, workflow.nodes.find((each) => each.name === node.name) as WorkflowNode),
        },
        mode,
        pace,
        adapts: this.options.adapts,
        origin: origin?.peer.id,
        report: (event) =>
          mesh.events.push({ ...event, workflow: name, at: mesh.network.clock.now(), on: host }),
      });
      this.shares.set(host, share);
      void guarded(
        () => share.run.start(),
        () => {},
      );
    }
  }

  /** The peer that the latest word says owns a node. */
  ownerOf(node: string): SimulatedPeer | undefined {
    const isOwnWord = (event: SimulatedMesh["events"][number]): boolean =>
      event.type === "placed" &&
      event.workflow === this.name &&
      event.node === node &&
      event.peer === event.on.id;
    return this.mesh.events.findLast(isOwnWord)?.on;
  }

  /** What routing lost, by reason, on all peers together. */
  losses(): Record<string, number> {
    const losses: Record<string, number> = {};
    for (const share of this.shares.values()) {
      for (const [reason, count] of Object.values(describeRun(share).nodes).flatMap(({ lost }) =>
        Object.entries(lost),
      )) {
        losses[reason] = (losses[reason] ?? 0) + count;
      }
    }
    return losses;
  }
}
