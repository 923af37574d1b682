import type { Operator } from "../../core/operator.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import { checkWorkflow, findAmong } from "../../workflow/check.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { SimulatedPeer } from "../peer.ts";
import { SimulatedMesh, SimulatedWorkflow } from "../workflow/simulated-workflow.ts";
import { liveSensor, type Row } from "../workflow/stand-ins.ts";
import type { Setting, Tally } from "./setting.ts";

/** Time for the pool to form and the nodes to be placed, at round trips of 3.5 s. */
const WARM_UP = 60 * SECOND;
const LONGEST_DRAIN = 300 * SECOND;
const PAIR_PERIOD = SECOND / 10;

/** Runs `pinned` or `spread`: the peers of a real mesh, with two live sensors, a fusion and an actuator. */
export async function runWarm(setting: Setting, onPair: () => void): Promise<Tally> {
  const { cell, network, pool, others } = setting;
  const rows: [Row[], Row[]] = [[], []];
  const completedAt: Micros[] = [];
  for (let pair = 0; pair < cell.pairs; pair++) {
    const times = setting.pairOffsets().map((offset) => WARM_UP + pair * PAIR_PERIOD + offset);
    for (const [input, time] of times.entries()) rows[input]?.push({ time, value: { pair } });
    completedAt.push(Math.max(...times));
    network.clock.at(Math.max(...times), onPair);
  }
  const ends = new Map(["a", "b", "out"].map((name, index) => [name, others[index] as SimulatedPeer]));
  const members = new Set(pool);
  const mesh = new SimulatedMesh(network);
  const run = new SimulatedWorkflow(mesh, {
    workflow: workflowFor(setting, rows),
    fits: (peer, { name }) => (ends.has(name) ? ends.get(name) === peer : members.has(peer)),
  });
  run.startOn([...ends.values(), ...pool]);
  const arrivals = run.arrivals.get("out") ?? [];
  network.clock.advanceTo(WARM_UP - 1);
  setting.startCounting();
  await mesh.runUntil(() => run.finished, WARM_UP + cell.pairs * PAIR_PERIOD + cell.window + LONGEST_DRAIN);
  return {
    arrivals: arrivals.map(({ value, at }) => {
      const pair = value as number;
      return { pair, delay: at - (completedAt[pair] as Micros) };
    }),
    messages: setting.counted(),
  };
}

function workflowFor({ cell, network }: Setting, rows: readonly [Row[], Row[]]): Workflow {
  const sensor = (made: readonly Row[]): Operator =>
    liveSensor(
      made.toSorted((a, b) => a.time - b.time),
      network.clock,
    );
  const operators = new Map<string, Operator>([
    ["a", sensor(rows[0])],
    ["b", sensor(rows[1])],
    ["fuse", { stateless: true, process: (both) => (both as { a: { pair: number } }).a.pair }],
    ["out", { role: "actuator", process: () => {} }],
  ]);
  const hold = cell.options.hold === undefined ? {} : { hold: `${cell.options.hold}us` };
  const nodes = {
    a: { use: "a", key: "pair" },
    b: { use: "b", key: "pair" },
    fuse: {
      use: "fuse",
      from: ["a", "b"],
      window: `${cell.window}us`,
      match: "all",
      routing: { scheme: cell.scheme, ...hold },
    },
    out: { use: "out", from: "fuse" },
  };
  return checkWorkflow({ name: "paper", nodes }, { findOperator: (use) => findAmong(operators, use) });
}
