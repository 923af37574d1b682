// `spread` and failover on the simulated mesh. Time is virtual, so the figures are the same on any machine.
import { checkTarget, percentile, printTable } from "../measure.mjs";
import { loadSource } from "../mesh/load-source.mjs";

const { longestPause, rows, simulatedMesh, upTo } = await loadSource("../test/support/simulated-mesh.ts");

const CALL_MICROS = 80_000;
const OBJECTS = 3_000;

/** 50 objects a second through one node, from a sensor to an actuator that both stay on peer 0. */
function start(world, middle, pool, objects) {
  return world.start(
    {
      input: { live: rows(objects) },
      middle: { ...middle, from: "input", on: upTo(pool) },
      out: { use: "collect", from: "middle" },
    },
    { origin: 0, keeps: ["input", "out"] },
  );
}

function wrongResults(run, objects) {
  const values = run.values();
  return Math.abs(values.length - objects) + values.filter((value, index) => value !== index + 1).length;
}

async function heavyNode(routing, pool) {
  const world = simulatedMesh(pool + 1, { cost: (node) => (node === "middle" ? CALL_MICROS : 0) });
  const run = start(world, { use: "same", routing }, pool, OBJECTS);
  await world.finish(run, 600e6);
  const delays = run.arrivals.get("out").map(({ delayMs }) => delayMs);
  return { wrong: wrongResults(run, OBJECTS), median: percentile(delays, 0.5), worst: Math.max(...delays) };
}

const table = [["Routing", "Peers", "Median delay, ms", "Longest delay, ms", "Missing or misplaced"]];
for (const [routing, pool] of [
  ["pinned", 6],
  ["spread", 4],
  ["spread", 5],
  ["spread", 6],
  ["spread", 8],
]) {
  const { wrong, median, worst } = await heavyNode(routing, pool);
  table.push([routing, pool, median, worst, wrong]);
  if (routing !== "spread" || pool !== 6) continue;
  checkTarget("results missing or misplaced under spread on 6 peers", wrong, { atMost: 0 });
  checkTarget("their longest delay, in calls", (worst * 1_000) / CALL_MICROS, { atMost: 4 });
}
printTable(table);

const HARMS = {
  crashes: { harm: (peer) => peer.crash(), targetMs: 250 },
  freezes: { harm: (peer) => peer.freeze(3e6), targetMs: 1_500 },
};
for (const [what, { harm, targetMs }] of Object.entries(HARMS)) {
  const pauses = [];
  let wrong = 0;
  for (const seed of upTo(50)) {
    const world = simulatedMesh(4, { seed });
    const run = start(world, { use: "count" }, 3, 200);
    world.at(3e6 + seed * 7_919, () => harm(run.ownerOf("middle")));
    await world.finish(run);
    pauses.push(longestPause(run.arrivals.get("out")) / 1_000);
    wrong += wrongResults(run, 200);
  }
  checkTarget(`longest pause in ms when the owner ${what}, of 50`, Math.max(...pauses), { atMost: targetMs });
  checkTarget("results missing or misplaced in those runs", wrong, { atMost: 0 });
}
