// `spread` and failover on the simulated mesh. Time is virtual, so the figures are the same on any machine.
import { loadSource } from "../load-source.mjs";
import { median, sized, sum } from "../measure.mjs";
import { target } from "../report.mjs";

const { longestPause, rows, simulatedMesh, upTo } = await loadSource("test/support/simulated-mesh.ts");

const CALL_MICROS = 80_000;
const OBJECTS = sized(3_000, 300);
const HARMED_OBJECTS = 200;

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
  return {
    routing,
    pool,
    wrong: wrongResults(run, OBJECTS),
    usual: median(delays),
    worst: Math.max(...delays),
  };
}

async function harmOwners(harm) {
  const [pauses, wrongs] = [[], []];
  for (const seed of upTo(sized(50, 3))) {
    const world = simulatedMesh(4, { seed });
    const run = start(world, { use: "count" }, 3, HARMED_OBJECTS);
    world.at(3e6 + seed * 7_919, () => harm(run.ownerOf("middle")));
    await world.finish(run);
    pauses.push(longestPause(run.arrivals.get("out")) / 1_000);
    wrongs.push(wrongResults(run, HARMED_OBJECTS));
  }
  return { wrong: sum(wrongs), worst: Math.max(...pauses) };
}

const loads = [await heavyNode("pinned", 6)];
for (const pool of [4, 5, 6, 8]) loads.push(await heavyNode("spread", pool));
const onSix = loads.findLast(({ pool }) => pool === 6);
const crashes = await harmOwners((peer) => peer.crash());
const freezes = await harmOwners((peer) => peer.freeze(3e6));
const spoiled = sum([...loads, crashes, freezes], ({ wrong }) => wrong);

export default {
  parts: [
    [
      ["Routing", "Peers", "Median delay, ms", "Longest delay, ms"],
      ...loads.map(({ routing, pool, usual, worst }) => [`\`${routing}\``, pool, usual, worst]),
    ],
  ],
  targets: [
    target(
      "Longest delay under `spread` on 6 peers",
      onSix.worst,
      { atMost: (4 * CALL_MICROS) / 1_000 },
      " ms",
    ),
    target("Longest pause after a crash", crashes.worst, { atMost: 250 }, " ms"),
    target("Longest pause after a freeze", freezes.worst, { atMost: 1_500 }, " ms"),
    target("Results missing or misplaced in all these runs", spoiled, { atMost: 0 }),
  ],
};
