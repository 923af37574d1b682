import {
  ALL_ROOM,
  type Link,
  MAIN_SEAT,
  type Machine,
  type Seat,
  type Site,
  USUAL_LINK,
} from "../../planner/placement/site.ts";
import type { RunController } from "../run/run-controller.ts";
import type { Measurement } from "../task/meter.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import type { Layout } from "./forecast.ts";
import type { NodeFacts, TaskFacts } from "./task-facts.ts";

/** What the leader of a plan needs of other peers. */
export interface RemoteCosts {
  /** False keeps the first behaviors. */
  readonly adapts: boolean;
  /** A task here has made a call. */
  note(task: ProcessorTask, measurement: Measurement): void;
  /** As its present owner last told them. */
  factsOf(node: string): NodeFacts | undefined;
  machineOf(peer: string): Machine;
  linkOf(from: string, to: string): Link;
  /** Asks the peers what they would take on, and gives those that have lately answered, with their nodes. */
  offers(): Map<string, ReadonlySet<string>>;
  move(node: string, peer: string): void;
}

/** The leader's picture of where nodes run, and of the machines. On one machine there is only its own. */
export class Survey {
  private readonly run: RunController;
  private readonly facts: TaskFacts;

  constructor(run: RunController, facts: TaskFacts) {
    this.run = run;
    this.facts = facts;
  }

  peerOf(node: string): string {
    return this.run.state.ownerOf(node)?.peer ?? this.run.self;
  }

  factsOf(node: string): NodeFacts | undefined {
    const { peers, tasks } = this.run;
    const task = tasks.find(node);
    return peers?.costs.factsOf(node) ?? (task instanceof ProcessorTask ? this.facts.of(task) : undefined);
  }

  /** Other workflows' calls are part of a run's measured delay, so here they add no wait. */
  layoutOf(nodes: readonly string[]): Layout {
    const peers = [...new Set(nodes.map((node) => this.peerOf(node)))];
    const { machines, links } = this.siteOf(peers);
    return {
      site: { machines: machines.map((each) => ({ ...each, room: { ...each.room, waitMs: 0 } })), links },
      seats: nodes.map((node) => this.seatOf(node, peers)),
    };
  }

  seatOf(node: string, peers: readonly string[]): Seat {
    const { thread, width } = this.factsOf(node) ?? MAIN_SEAT;
    return { machine: peers.indexOf(this.peerOf(node)), thread, width, slowness: 1, moveCost: 0 };
  }

  siteOf(peers: readonly string[]): Site {
    const costs = this.run.peers?.costs;
    const cores = this.run.options.threads?.cores ?? 1;
    return {
      machines: peers.map((name) => costs?.machineOf(name) ?? { name, cores, room: ALL_ROOM }),
      links: peers.map((from) => peers.map((to) => costs?.linkOf(from, to) ?? USUAL_LINK)),
    };
  }
}
