// Two-input fusion through the public API, beside ROS message_filters in C++ on the same streams.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { checkTarget, inTurns, printTable } from "../measure.mjs";

const ROWS = 1_000_000;
const WINDOW_MICROS = 20_000;

/** Two 30 Hz sensors, 3 ms apart and with up to 4 ms of jitter each, so that row n pairs with row n. */
function makeTimes() {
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
  if (pairs < ROWS - 1) throw new Error(`${name} gave ${pairs} right pairs of ${ROWS}`);
  return pairs / seconds;
}

async function measureTutti(match, times) {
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
    a.push(row, times[2 * row]);
    b.push(row, times[2 * row + 1]);
  }
  await run.stop();
  return pairsPerSecond(match, pairs, (performance.now() - start) / 1_000);
}

/** Gives the function that measures ROS, or nothing where ROS or a compiler is absent. */
function prepareRos(folder, times) {
  const flags = spawnSync("pkg-config", ["--cflags", "--libs", "message_filters"], { encoding: "utf8" });
  if (flags.status !== 0 || spawnSync("g++", ["--version"]).status !== 0) return undefined;
  const [program, data] = [join(folder, "approximate-time"), join(folder, "times")];
  const source = join(import.meta.dirname, "../fusion/approximate-time.cpp");
  const options = ["-O2", "-DNDEBUG", "-std=c++17", "-o", program];
  execFileSync("g++", [...options, source, ...flags.stdout.trim().split(/\s+/)], { stdio: "inherit" });
  writeFileSync(data, times);
  return () => {
    const printed = execFileSync(program, [data, String(WINDOW_MICROS)], { encoding: "utf8" });
    return pairsPerSecond("ROS", ...printed.split(" ").map(Number));
  };
}

const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
try {
  const times = makeTimes();
  const measureRos = prepareRos(folder, times);
  if (!measureRos) console.log("Skipping ROS: it needs g++, pkg-config and libmessage-filters-dev.\n");
  const { nearest, unique, ros } = await inTurns({
    nearest: () => measureTutti("nearest", times),
    unique: () => measureTutti("unique", times),
    ...(measureRos && { ros: measureRos }),
  });
  printTable([
    ["Two-input join", "Pairs a second"],
    ["Tutti, `nearest`", nearest],
    ["Tutti, `unique`", unique],
    ...(ros ? [["ROS message_filters, C++, ApproximateTime", ros]] : []),
  ]);
  if (ros) {
    checkTarget("`nearest` against ROS", nearest / ros, { atLeast: 1.5 });
    checkTarget("`unique` against ROS", unique / ros, { atLeast: 1.5 });
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
