// Two-input fusion through the public API, beside ROS message_filters in C++ on the same streams.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { inTurns, sized } from "../measure.mjs";
import { need, output, works } from "../programs.mjs";
import { ratio, times } from "../report.mjs";

const ROWS = sized(1_000_000, 50_000);
const ROUNDS = 9;
const WINDOW_MICROS = 20_000;

/** Two 30 Hz sensors, 3 ms apart and with up to 4 ms of jitter each, so that row n pairs with row n. */
function makeStamps() {
  let seed = 1;
  const jitter = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % 4_000;
  };
  const start = 1_700_000_000_000_000;
  return Float64Array.from(
    { length: 2 * ROWS },
    (_, at) => start + (at >> 1) * 33_333 + (at % 2) * 3_000 + jitter(),
  );
}

function pairsPerSecond(name, pairs, seconds) {
  // ApproximateTime holds its last pair until another message comes.
  if (pairs !== ROWS && pairs !== ROWS - 1) throw new Error(`${name} gave ${pairs} right pairs of ${ROWS}`);
  return pairs / seconds;
}

async function measureTutti(match, stamps) {
  const input = { use: "input", with: { live: false } };
  const both = { from: ["a", "b"], window: `${WINDOW_MICROS}us`, match };
  const run = await startWorkflow(await buildWorkflow({ nodes: { a: input, b: input, both } }));
  let pairs = 0;
  run.subscribe("both", (value) => {
    if (value.a === value.b) pairs++;
  });
  const [a, b] = [run.input("a"), run.input("b")];
  const start = performance.now();
  for (let row = 0; row < ROWS; row++) {
    a.push(row, stamps[2 * row]);
    b.push(row, stamps[2 * row + 1]);
  }
  await run.stop();
  return pairsPerSecond(match, pairs, (performance.now() - start) / 1_000);
}

function compileRos() {
  const flags = output("pkg-config", "--cflags", "--libs", "message_filters").split(/\s+/);
  const source = join(import.meta.dirname, "../fusion/approximate-time.cpp");
  output("g++", "-O2", "-DNDEBUG", "-std=c++17", "-o", "approximate-time", source, ...flags);
}

function measureRos() {
  const printed = output("./approximate-time", "stamps", String(WINDOW_MICROS));
  return pairsPerSecond("ROS", ...printed.split(" ").map(Number));
}

need(
  "g++ pkg-config libmessage-filters-dev",
  works("g++", "--version") && works("pkg-config", "message_filters"),
);
compileRos();
const stamps = makeStamps();
writeFileSync("stamps", stamps);
const { nearest, unique, ros } = await inTurns(
  {
    nearest: () => measureTutti("nearest", stamps),
    unique: () => measureTutti("unique", stamps),
    ros: measureRos,
  },
  ROUNDS,
);

export default {
  parts: [
    [
      ["Two-input join", "Pairs a second"],
      ["Tutti, `nearest`", nearest],
      ["Tutti, `unique`", unique],
      [`ROS \`message_filters\` ${output("pkg-config", "--modversion", "message_filters")}`, ros],
    ],
  ],
  targets: [
    ratio("Rate of `nearest` against ROS", nearest / ros, { atLeast: 3 }),
    ratio("Rate of `unique` against ROS", unique / ros, { atLeast: 3 }),
  ],
  headline: [
    "Fusing two streams",
    `${times(nearest / ros)} ROS \`message_filters\` in C++ by \`nearest\`, and ${times(unique / ros)} by \`unique\``,
  ],
};
