import { PoolDirectory } from "../../cluster/directory/directory.ts";
import { poolName } from "../../cluster/directory/screening.ts";
import type { Deployment, PeerEvent } from "../../cluster/peer/deployment.ts";
import { MeshPeer } from "../../cluster/peer.ts";
import type { Substrate } from "../../cluster/substrate.ts";
import type { Params } from "../../core/params.ts";
import type { Micros } from "../../core/time.ts";
import { modeOf } from "../../engine/sensors/sensor-group.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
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
  readonly origin?: { readonly peer: SimulatedPeer; readonly nodes: readonly string[] };
  readonly pace?: number;
  readonly adapts?: boolean;
  readonly behaviors?: Deployment["behaviors"];
}

/** Real mesh peers on a simulated network. */
export class SimulatedMesh {
  readonly network: SimulatedNetwork;
  readonly events: (PeerEvent & { readonly at: Micros; readonly on: SimulatedPeer })[] = [];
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
    const peer = new MeshPeer({
      substrate: wrap?.(host) ?? host,
      directory: this.directoryOn(host),
      createExecutor: cost && chargingExecutors(host, cost),
      report: (event) => this.events.push({ ...event, at: clock.now(), on: host }),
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
  async runUntil(done: () => boolean, limit: Micros): Promise<boolean> {
    const { clock } = this.network;
    while (!done()) {
      if (!clock.step(limit)) return false;
      await undefined;
    }
    return true;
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
  private readonly hosts = new Set<SimulatedPeer>();
  private eventsSeen = 0;
  private hasFinished = false;

  constructor(mesh: SimulatedMesh, options: WorkflowOptions) {
    this.mesh = mesh;
    this.options = options;
    this.workflow = options.workflow;
    this.name = options.workflow.name;
    for (const { name, operator } of options.workflow.nodes)
      if (operator?.role === "actuator") this.arrivals.set(name, []);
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
      this.hosts.add(host);
      const note = (node: string, arrival: Omit<Arrival, "at" | "peer">): void =>
        void this.arrivals.get(node)?.push({ ...arrival, at: host.machine.trueTime(), peer: host.id });
      this.mesh.peerOn(host).start({
        workflow: withCollectors(workflow, note),
        version: "1",
        mode,
        pace,
        adapts: this.options.adapts,
        behaviors,
        origin: origin && { peer: origin.peer.id, nodes: origin.nodes },
        poolOf: (node) => poolOf?.(node) ?? poolName(`${workflow.name}.${node.name}`, node),
        fits: ({ name }) => fits(host, workflow.nodes.find((node) => node.name === name) as WorkflowNode),
      });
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
    for (const host of this.hosts) {
      const status = this.mesh
        .peerOn(host)
        .status()
        .workflows.find(({ name }) => name === this.name);
      for (const [reason, count] of Object.values(status?.nodes ?? {}).flatMap(({ lost }) =>
        Object.entries(lost),
      )) {
        losses[reason] = (losses[reason] ?? 0) + count;
      }
    }
    return losses;
  }
}
