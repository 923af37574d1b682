// A processor-bound node under `spread`, on one peer and on two.
import { inTurns, sized } from "../measure.mjs";
import { movesIn, operator, startPeer, startRun } from "../mesh/processes.mjs";
import { ratio, target } from "../report.mjs";

const OBJECTS = sized(240, 50);
const ROUNDS = 3;
/** The pool takes a moment to be found and warmed. */
const WARM_UP = 40;

const alone = await startPeer("one");
await startPeer("two", alone);
await startPeer("two", alone);
let moves = 0;

const throughputOn = (where) => async () => {
  const nodes = {
    tick: { use: "timer", with: { live: false, count: OBJECTS } },
    grind: { use: operator("grind"), from: "tick", where, routing: "spread" },
    out: { use: "log-out", from: "grind" },
  };
  const run = await startRun(nodes, alone);
  await run.exited;
  if (run.results.length !== OBJECTS || run.results.some(({ value }, index) => value.tick !== index))
    throw new Error("The results are incomplete or out of order");
  moves += movesIn(run).length;
  const times = run.results.map(({ value }) => value.doneAtMs).sort((a, b) => a - b);
  return (1_000 * (OBJECTS - 1 - WARM_UP)) / (times.at(-1) - times[WARM_UP]);
};

const { one, two } = await inTurns({ one: throughputOn("one"), two: throughputOn("two") }, ROUNDS);

export default {
  parts: [
    [
      ["Peers", "Objects a second"],
      [1, one],
      [2, two],
    ],
  ],
  targets: [
    ratio("Rate of two peers against one", two / one, { atLeast: 1.7 }),
    target("Failovers under this load", moves, { atMost: 0 }),
  ],
};
