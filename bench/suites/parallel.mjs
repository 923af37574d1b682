// A stateful node that holds its thread, with one copy and with four: on one machine, and on four peers.
import { writeFileSync } from "node:fs";
import { median, sized } from "../measure.mjs";
import { movesIn, operator, start, startPeer, startRun } from "../mesh/processes.mjs";
import { TUTTI } from "../programs.mjs";
import { ratio, target } from "../report.mjs";

const OBJECTS = sized(320, 96);
const ROUNDS = sized(3, 1);
const CALL_MS = 20;
const KEYS = 16;
/** Threads take a moment to start. */
const WARM_UP = 48;

/** Each run of `KEYS` rows has each key once, in another order. */
const rows = Array.from({ length: OBJECTS }, (_, row) => {
  const turn = Math.floor(row / KEYS);
  return { time: row, row, room: (row * (2 * turn + 1) + turn) % KEYS };
});
writeFileSync("rows.jsonl", rows.map((row) => `${JSON.stringify(row)}\n`).join(""));

const nodesWith = (keys, ms) => ({
  log: { use: "log-in", with: { path: "rows.jsonl", unit: "ms" }, key: "room" },
  hold: { use: operator("hold"), from: "log", with: { ms }, ...keys },
  // The moment at which a result has left the node. On the modules' thread it would wait behind later calls.
  stamp: { use: operator("stamp"), from: "hold", thread: "main" },
  out: { use: "log-out", from: "stamp" },
});

function alone(nodes) {
  writeFileSync("flow.json", JSON.stringify({ nodes }));
  return start(process.execPath, [TUTTI, "run", "flow.json"]);
}

const outputs = new Set();
let moves = 0;

async function rateOf(run) {
  await run.exited;
  if (run.results.length !== OBJECTS) throw new Error("The results are incomplete");
  outputs.add(JSON.stringify(run.results.map(({ time, key, value }) => [time, key, value.row, value.count])));
  moves += movesIn(run).length;
  const times = run.results.map(({ value }) => value.leftAtMs);
  return (1_000 * (OBJECTS - 1 - WARM_UP)) / (times.at(-1) - times[WARM_UP]);
}

const seed = await startPeer("far");
await Promise.all([1, 2, 3].map(() => startPeer("far", seed)));

async function medianRateOf(begin) {
  const rates = [];
  for (let round = 0; round < ROUNDS; round++) rates.push(await rateOf(await begin()));
  return median(rates);
}

// One copy takes long, and hardly varies.
const plain = await rateOf(alone(nodesWith({}, CALL_MS)));
const threads = await medianRateOf(() => alone(nodesWith({ parallel: 4 }, CALL_MS)));
const peer = await rateOf(await startRun(nodesWith({ where: "far" }, CALL_MS), seed));
const peers = await medianRateOf(() => startRun(nodesWith({ where: "far", parallel: 4 }, CALL_MS), seed));
const quick = await medianRateOf(() => alone(nodesWith({ parallel: 4 }, 1)));
const quickPlain = await rateOf(alone(nodesWith({}, 1)));

export default {
  parts: [
    [
      ["Objects a second", "Without `parallel`", "`parallel: 4`"],
      ["One machine", plain, threads],
      ["Four peers", peer, peers],
      ["One machine, with calls of 1 ms", quickPlain, quick],
    ],
  ],
  targets: [
    ratio("Rate of four threads against one", threads / plain, { atLeast: 3.4 }),
    ratio("Rate of four peers against one", peers / peer, { atLeast: 3.4 }),
    target("Runs whose results differ", outputs.size - 1, { atMost: 0 }),
    target("Failovers under this load", moves, { atMost: 0 }),
  ],
};
