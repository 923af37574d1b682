// Fuses two CSV logs to a CSV file with `tutti run` and with pandas, each timed as a whole process.
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeLog } from "../logs/make-log.mjs";
import { sized } from "../measure.mjs";
import { need, output, TUTTI, works } from "../programs.mjs";
import { figure, ratio, target, times } from "../report.mjs";

const SIZES = sized([500_000, 5_000_000], [5_000, 50_000]);
const GNU_TIME = "/usr/bin/time";
const MERGE_ASOF = [join(import.meta.dirname, "../logs/merge_asof.py"), "a.csv", "b.csv", "fused.csv"];
const WORKFLOW = {
  nodes: {
    a: { use: "log-in", with: { path: "a.csv" } },
    b: { use: "log-in", with: { path: "b.csv" } },
    both: { from: ["a", "b"], window: "4ms", match: "nearest" },
    out: { use: "log-out", from: "both", with: { path: "fused.csv" } },
  },
};

const python = ["python3", "/usr/bin/python3"].find((command) => works(command, "-c", "import pandas"));
need("python3-pandas time", python && works(GNU_TIME, "--version"));

const lastRow = (file) => output("tail", "-n", "1", file).split(",").map(Number);

function measure(command, rows) {
  rmSync("fused.csv", { force: true });
  output(GNU_TIME, "-f", "%e %M", "-o", "usage", ...command);
  const fused = lastRow("fused.csv");
  const readings = ["a.csv", "b.csv"].flatMap((log) => lastRow(log).slice(1));
  // pandas may read a decimal one bit off.
  const isFused = (reading) => fused.some((cell) => Math.abs(cell - reading) < 1e-9);
  const lines = Number.parseInt(output("wc", "-l", "fused.csv"), 10);
  if (lines !== rows + 1 || !readings.every(isFused))
    throw new Error(`${command.join(" ")} wrote ${lines} lines for ${rows} pairs, ending in ${fused}`);
  const [seconds, kilobytes] = readFileSync("usage", "utf8").split(" ").map(Number);
  return { seconds, megabytes: kilobytes / 1_024 };
}

writeFileSync("flow.json", JSON.stringify(WORKFLOW));
const results = SIZES.map((rows) => {
  makeLog("a.csv", { rows, names: "ax,ay,az", shift: 0 });
  makeLog("b.csv", { rows, names: "gx,gy,gz", shift: 2_000 });
  return {
    rows,
    tutti: measure([process.execPath, TUTTI, "run", "flow.json"], rows),
    pandas: measure([python, ...MERGE_ASOF], rows),
  };
});

const cell = ({ seconds, megabytes }) => `${figure(seconds)} s, ${figure(megabytes)} MB`;
const [{ tutti: small }, { rows, tutti, pandas }] = results;

export default {
  parts: [
    [
      [
        "Rows in each log",
        "Tutti",
        `pandas ${output(python, "-c", "import pandas; print(pandas.__version__)")}`,
      ],
      ...results.map((result) => [result.rows, cell(result.tutti), cell(result.pandas)]),
    ],
  ],
  targets: [
    ratio("Time against pandas", tutti.seconds / pandas.seconds, { atMost: 1 }),
    ratio("Memory against pandas", tutti.megabytes / pandas.megabytes, { atMost: 0.25 }),
    target("Time for ten times the rows", tutti.seconds / small.seconds, { atMost: 11 }, "×"),
    target("Memory for ten times the rows", tutti.megabytes / small.megabytes, { atMost: 1.2 }, "×"),
  ],
  headline: [
    `Fusing two CSV logs of ${figure(rows / 1e6)} million rows`,
    `${times(tutti.seconds / pandas.seconds)} the time of pandas, in ${figure(tutti.megabytes)} MB against ${figure(pandas.megabytes)} MB`,
  ],
};
