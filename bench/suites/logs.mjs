// Fuses two CSV logs to a CSV file with `tutti run` and with pandas, each timed as a whole process.
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { makeLog } from "../logs/make-log.mjs";
import { checkTarget, printTable } from "../measure.mjs";

const SIZES = [500_000, 5_000_000];
const GNU_TIME = "/usr/bin/time";
const TUTTI = [process.execPath, join(import.meta.dirname, "../../dist/tutti.js"), "run", "flow.json"];
const MERGE_ASOF = [join(import.meta.dirname, "../logs/merge_asof.py"), "a.csv", "b.csv", "fused.csv"];
const WORKFLOW = {
  nodes: {
    a: { use: "log-in", with: { path: "a.csv" } },
    b: { use: "log-in", with: { path: "b.csv" } },
    both: { from: ["a", "b"], window: "4ms", match: "nearest" },
    out: { use: "log-out", from: "both", with: { path: "fused.csv" } },
  },
};

const works = (command, ...args) => spawnSync(command, args).status === 0;
const python = ["python3", "/usr/bin/python3"].find((command) => works(command, "-c", "import pandas"));
if (!python || !works(GNU_TIME, "--version")) {
  console.error("This suite needs pandas and GNU time. On Debian: apt-get install python3-pandas time");
  process.exit(1);
}

function measure(cwd, command, rows) {
  rmSync(join(cwd, "fused.csv"), { force: true });
  execFileSync(GNU_TIME, ["-f", "%e %M", "-o", "usage", ...command], { cwd, stdio: "pipe" });
  const lines = Number.parseInt(execFileSync("wc", ["-l", "fused.csv"], { cwd }), 10);
  if (lines !== rows + 1) throw new Error(`${command.join(" ")} wrote ${lines} lines for ${rows} pairs`);
  const [seconds, kilobytes] = readFileSync(join(cwd, "usage"), "utf8").split(" ").map(Number);
  return { seconds, megabytes: kilobytes / 1_024 };
}

const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
try {
  writeFileSync(join(folder, "flow.json"), JSON.stringify(WORKFLOW));
  const results = SIZES.map((rows) => {
    makeLog(join(folder, "a.csv"), { rows, names: "ax,ay,az", shift: 0 });
    makeLog(join(folder, "b.csv"), { rows, names: "gx,gy,gz", shift: 2_000 });
    return {
      rows,
      tutti: measure(folder, TUTTI, rows),
      pandas: measure(folder, [python, ...MERGE_ASOF], rows),
    };
  });
  printTable([
    ["Rows in each log", "Tutti, s", "pandas, s", "Tutti, MB", "pandas, MB"],
    ...results.map(({ rows, tutti, pandas }) => [
      rows,
      tutti.seconds,
      pandas.seconds,
      tutti.megabytes,
      pandas.megabytes,
    ]),
  ]);
  const [{ tutti: small }, { tutti, pandas }] = results;
  checkTarget("memory for ten times the rows", tutti.megabytes / small.megabytes, { atMost: 1.2 });
  checkTarget("time for ten times the rows", tutti.seconds / small.seconds, { atMost: 11 });
  checkTarget("time against pandas", tutti.seconds / pandas.seconds, { atMost: 1 });
  checkTarget("memory against pandas", tutti.megabytes / pandas.megabytes, { atMost: 0.25 });
} finally {
  rmSync(folder, { recursive: true, force: true });
}
