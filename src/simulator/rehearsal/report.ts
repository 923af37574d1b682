import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Plan } from "../../planner/plan.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { splitTraffic } from "../traffic.ts";
import type { SimulatedMesh, SimulatedWorkflow } from "../workflow/simulated-workflow.ts";
import type { Delivered } from "../workflow/stand-ins.ts";
import { type ActuatorReport, compareOutputs } from "./compare.ts";
import type { Tape } from "./tape.ts";

export interface Moment {
  readonly at: Micros;
  readonly what: string;
}

export interface PeerReport {
  readonly peer: number;
  readonly alive: boolean;
  readonly tags: readonly string[];
  /** Those that it was the last to own. */
  readonly nodes: readonly string[];
  /** The share of its processor that operators took. */
  readonly load: number;
  readonly sent: number;
  readonly received: number;
  readonly bytesSent: number;
}

export interface Report {
  /** Whether all input was dealt with before the time allowed ran out. */
  readonly finished: boolean;
  readonly elapsedMs: number;
  /** How many the sensors gave. */
  readonly objects: number;
  /** The share of all actuators' results that was delivered. */
  readonly share: number;
  readonly behaviors: Plan["behaviors"];
  readonly actuators: Readonly<Record<string, ActuatorReport>>;
  /** What routing knew that it had lost, by reason. */
  readonly lost: Readonly<Record<string, number>>;
  readonly messages: {
    readonly total: number;
    readonly perObject: number;
    readonly upkeep: number;
    readonly byType: Readonly<Record<string, number>>;
  };
  readonly peers: readonly PeerReport[];
  /** Faults, moves and failures, timed from the first object. */
  readonly events: readonly { readonly atMs: number; readonly what: string }[];
}

export interface Outcome {
  readonly mesh: SimulatedMesh;
  readonly run: SimulatedWorkflow;
  readonly workflow: Workflow;
  readonly plan: Plan;
  readonly tape: Tape;
  readonly tags: ReadonlyMap<string, readonly number[]>;
  readonly expected: ReadonlyMap<string, readonly Delivered[]>;
  readonly strikes: readonly Moment[];
  readonly startedAt: Micros;
}

export function reportOf({
  mesh,
  run,
  workflow,
  plan,
  tape,
  tags,
  expected,
  strikes,
  startedAt,
}: Outcome): Report {
  const { network } = mesh;
  const elapsed = Math.max(1, network.clock.now() - startedAt);
  const actuators = [...run.arrivals].map(
    ([name, got]) => [name, compareOutputs(expected.get(name) ?? [], got)] as const,
  );
  const total = (count: "expected" | "delivered"): number =>
    actuators.reduce((sum, [, report]) => sum + report[count], 0);
  const objects = [...tape.values()].reduce((sum, sensed) => sum + sensed.length, 0);
  const { forObjects, upkeep } = splitTraffic(network.sent);
  const owners = workflow.nodes.map(({ name }) => ({ name, owner: run.ownerOf(name) }));
  return {
    finished: run.finished,
    elapsedMs: elapsed / MILLISECOND,
    objects,
    share: total("expected") === 0 ? 1 : total("delivered") / total("expected"),
    behaviors: plan.behaviors,
    actuators: Object.fromEntries(actuators),
    lost: run.losses(),
    messages: {
      total: forObjects + upkeep,
      perObject: forObjects / objects,
      upkeep,
      byType: Object.fromEntries(network.sent),
    },
    peers: network.peers.map((peer, index) => ({
      peer: index,
      alive: peer.alive,
      tags: [...tags].filter(([, holders]) => holders.includes(index)).map(([tag]) => tag),
      nodes: owners.filter(({ owner }) => owner === peer).map(({ name }) => name),
      load: Math.min(1, peer.load.busy / elapsed),
      sent: peer.load.sent,
      received: peer.load.received,
      bytesSent: peer.load.bytesSent,
    })),
    events: [...strikes, ...momentsOf(mesh)]
      .sort((a, b) => a.at - b.at)
      .map(({ at, what }) => ({ atMs: Math.max(0, at - startedAt) / MILLISECOND, what })),
  };
}

function momentsOf({ events }: SimulatedMesh): Moment[] {
  const waiting = new Set<string>();
  return events.flatMap((event): Moment[] => {
    const { at, on } = event;
    if (event.type === "failed") return [{ at, what: `${event.node} failed: ${event.error.message}` }];
    if (event.type === "placed" && event.peer === on.id) {
      waiting.delete(event.node);
      return event.generation > 1 ? [{ at, what: `${event.node} moved to peer ${on.machine.index}` }] : [];
    }
    if (event.type !== "waiting" || waiting.has(event.node)) return [];
    waiting.add(event.node);
    return [{ at, what: `${event.node} had no peer to run on` }];
  });
}
