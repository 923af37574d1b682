// Fuses two CSV logs to a CSV file with `tutti run`, polars and DuckDB, each timed as a whole process.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { makeLog } from "../logs/make-log.mjs";
import { sized } from "../measure.mjs";
import { need, output, TUTTI, works } from "../programs.mjs";
import { pythonWith } from "../python.mjs";
import { figure, ratio, target, times } from "../report.mjs";

const [FEW_ROWS, ROWS] = sized([500_000, 5_000_000], [5_000, 50_000]);
const VERSIONS = { polars: "2.2.0", duckdb: "2.0.1" };
const NAMES = { tutti: "Tutti", polars: `polars ${VERSIONS.polars}`, duckdb: `DuckDB ${VERSIONS.duckdb}` };
const GNU_TIME = "/usr/bin/time";
const FUSE = join(import.meta.dirname, "../logs/fuse.py");
const WORKFLOW = {
  nodes: {
    a: { use: "log-in", with: { path: "a.csv" } },
    b: { use: "log-in", with: { path: "b.csv" } },
    both: { from: ["a", "b"], window: "4ms", match: "nearest" },
    out: { use: "log-out", from: "both", with: { path: "fused.csv" } },
  },
};

need("time util-linux", works(GNU_TIME, "--version") && works("taskset", "--version"));
const python = pythonWith(...Object.entries(VERSIONS).map((pair) => pair.join("==")));

/** The processors that this process may use, of which each program is held to the first one or two. */
const CPUS = /Cpus_allowed_list:\s*(\S+)/
  .exec(readFileSync("/proc/self/status", "utf8"))[1]
  .split(",")
  .flatMap((range) => {
    const [first, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });
const THREADS = Math.min(2, availableParallelism());

const lastRow = (file) => output("tail", "-n", "1", file).split(",").map(Number);

function measure(program, threads, rows) {
  const command =
    program === "tutti"
      ? [process.execPath, TUTTI, "run", "flow.json"]
      : [python, FUSE, program, String(threads), "a.csv", "b.csv", "fused.csv"];
  rmSync("fused.csv", { force: true });
  output(GNU_TIME, "-f", "%e %M", "-o", "usage", "taskset", "-c", CPUS.slice(0, threads).join(), ...command);
  const fused = lastRow("fused.csv");
  const readings = ["a.csv", "b.csv"].flatMap((log) => lastRow(log).slice(1));
  const lines = Number.parseInt(output("wc", "-l", "fused.csv"), 10);
  if (lines !== rows + 1 || !readings.every((reading) => fused.includes(reading)))
    throw new Error(`${command.join(" ")} wrote ${lines} lines for ${rows} pairs, ending in ${fused}`);
  const [seconds, kilobytes] = readFileSync("usage", "utf8").split(" ").map(Number);
  return { seconds, megabytes: kilobytes / 1_024 };
}

function makeLogs(rows) {
  makeLog("a.csv", { rows, names: "ax,ay,az", shift: 0 });
  makeLog("b.csv", { rows, names: "gx,gy,gz", shift: 2_000 });
}

writeFileSync("flow.json", JSON.stringify(WORKFLOW));
makeLogs(FEW_ROWS);
const small = measure("tutti", THREADS, FEW_ROWS);
makeLogs(ROWS);
const results = [...new Set([1, THREADS])].map((threads) => ({
  threads,
  ...Object.fromEntries(Object.keys(NAMES).map((program) => [program, measure(program, threads, ROWS)])),
}));

const cell = ({ seconds, megabytes }) => `${figure(seconds)} s, ${figure(megabytes)} MB`;
const { tutti, polars, duckdb } = results.at(-1);

export default {
  parts: [
    [
      ["Threads", ...Object.values(NAMES)],
      ...results.map((result) => [
        result.threads,
        ...Object.keys(NAMES).map((program) => cell(result[program])),
      ]),
    ],
  ],
  targets: [
    ...results.flatMap(({ threads, tutti, polars, duckdb }) => {
      const on = threads === 1 ? "on one thread" : "on two threads";
      return [
        ratio(`Time against DuckDB, ${on}`, tutti.seconds / duckdb.seconds, { atMost: 1 }),
        ratio(`Time against polars, ${on}`, tutti.seconds / polars.seconds, { atMost: 2 }),
        ratio(`Memory against polars, ${on}`, tutti.megabytes / polars.megabytes, { atMost: 0.333 }),
      ];
    }),
    target("Time for ten times the rows", tutti.seconds / small.seconds, { atMost: 11 }, "×"),
    target("Memory for ten times the rows", tutti.megabytes / small.megabytes, { atMost: 1.2 }, "×"),
  ],
  headline: [
    `Fusing two CSV logs of ${figure(ROWS / 1e6)} million rows`,
    `${times(tutti.seconds / polars.seconds)} the time of polars and ${times(tutti.seconds / duckdb.seconds)} DuckDB's, in ${figure(tutti.megabytes)} MB against polars' ${figure(polars.megabytes)} MB`,
  ],
};
