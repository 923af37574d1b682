import type { Operator } from "../core/operator.ts";
import { MILLISECOND, SECOND } from "../core/time.ts";
import { checkWorkflow, findAmong } from "../workflow/check.ts";
import type { Workflow } from "../workflow/graph.ts";
import { SimulatedNetwork } from "./network.ts";
import type { SimulatedPeer } from "./peer.ts";
import { lan } from "./topology.ts";
import { splitTraffic } from "./traffic.ts";
import { SimulatedMesh, SimulatedWorkflow } from "./workflow/simulated-workflow.ts";
import { liveSensor } from "./workflow/stand-ins.ts";

const PEERS_PER_MEMBER = 16;
/** The pool doubles this often until it is whole, and is then left to settle. */
const DOUBLING = 400 * MILLISECOND;
const MEASURED_FROM = 9 * SECOND;
const MEASURED_FOR = 4 * SECOND;
const OBJECTS_EACH = 100;

export interface Spread {
  readonly mean: number;
  readonly most: number;
}

export interface ScaleResult {
  readonly pool: number;
  readonly delivered: number;
  readonly messagesPerObject: number;
  /** Routing-table entries, DHT records and directory records on each peer. */
  readonly state: Spread;
  /** Messages a second from each peer that runs no node. */
  readonly upkeep: Spread;
  /** The same, over the pool's members alone. */
  readonly memberState: Spread;
  readonly memberUpkeep: Spread;
}

/** Runs a pinned fusion and a spread filter on a LAN of `count` peers, one in 16 of which can run them. */
export function measureScale(count: number, seed: number): ScaleResult {
  const network = new SimulatedNetwork({ seed, topology: lan() });
  const peers = network.populate(count);
  const ends = new Map(["a", "b", "out"].map((name, index) => [name, peers[index] as SimulatedPeer]));
  const pool = peers.slice(ends.size, ends.size + Math.ceil(count / PEERS_PER_MEMBER));
  const members = new Set(pool);
  const mesh = new SimulatedMesh(network);
  const run = new SimulatedWorkflow(mesh, {
    workflow: workflowOn(network),
    fits: (peer, { name }) => (ends.has(name) ? ends.get(name) === peer : members.has(peer)),
    poolOf: ({ name }) => (ends.has(name) ? name : "workers"),
  });
  for (let size = 0; size < pool.length; size = 2 * size + 1) {
    run.startOn(pool.slice(size, 2 * size + 1));
    network.clock.advanceTo(network.clock.now() + DOUBLING);
  }
  network.clock.advanceTo(MEASURED_FROM - 2 * SECOND);
  run.startOn(ends.values());
  network.clock.advanceTo(MEASURED_FROM);

  const messagesBefore = splitTraffic(network.sent).forObjects;
  const sentBefore = peers.map((peer) => peer.load.sent);
  network.clock.advanceTo(MEASURED_FROM + MEASURED_FOR);
  const working = new Set([...ends.values(), run.ownerOf("fuse"), run.ownerOf("filter")]);
  const isIdle = (peer: SimulatedPeer): boolean => !working.has(peer);
  const stateOf = (peer: SimulatedPeer): number =>
    peer.chord.contacts().length +
    peer.chord.records.size +
    (members.has(peer) ? mesh.directoryOn(peer).size : 0);
  const upkeepOf = (peer: SimulatedPeer): number =>
    ((peer.load.sent - (sentBefore[peer.machine.index] ?? 0)) * SECOND) / MEASURED_FOR;
  return {
    pool: pool.length,
    delivered: (run.arrivals.get("out")?.length ?? 0) / OBJECTS_EACH,
    messagesPerObject: (splitTraffic(network.sent).forObjects - messagesBefore) / (2 * OBJECTS_EACH),
    state: spreadOf(peers.map(stateOf)),
    upkeep: spreadOf(peers.filter(isIdle).map(upkeepOf)),
    memberState: spreadOf(pool.map(stateOf)),
    memberUpkeep: spreadOf(pool.filter(isIdle).map(upkeepOf)),
  };
}

function spreadOf(figures: readonly number[]): Spread {
  return {
    mean: figures.reduce((sum, figure) => sum + figure, 0) / figures.length,
    most: figures.reduce((most, figure) => Math.max(most, figure), 0),
  };
}

function workflowOn({ clock }: SimulatedNetwork): Workflow {
  const times = Array.from({ length: OBJECTS_EACH }, (_, index) => MEASURED_FROM + index * 33_333);
  // The last row keeps the workflow running until after it has been measured.
  const rows = [...times, 2 * (MEASURED_FROM + MEASURED_FOR)].map((time, value) => ({ time, value }));
  const operators = new Map<string, Operator>([
    ["sensor", liveSensor(rows, clock)],
    ["work", { stateless: true, process: (value) => value }],
    ["out", { role: "actuator", process: () => {} }],
  ]);
  const nodes = {
    a: { use: "sensor" },
    b: { use: "sensor" },
    fuse: { use: "work", from: ["a", "b"], window: "15ms" },
    filter: { use: "work", from: "fuse", routing: "spread" },
    out: { use: "out", from: "filter" },
  };
  return checkWorkflow({ name: "scale", nodes }, { findOperator: (use) => findAmong(operators, use) });
}
