// Runs the suites named on the command line, or all of them, and writes their figures into the docs.
import { spawnSync } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { WRITTEN, writeReport } from "./page/write.mjs";
import { reportMarkdown } from "./report.mjs";
import { runSuite } from "./run-suite.mjs";
import { SIMULATED, TIMED } from "./suites.mjs";

const SECONDS = { ...TIMED, ...SIMULATED };
const [ROOT, DRAFT] = ["..", "out"].map((path) => join(import.meta.dirname, path));
const MACHINE = `Node ${process.versions.node} on ${availableParallelism()} cores of ${cpus()[0]?.model.trim()}`;

const command = new Command("npm run bench --")
  .argument("[suites...]", `all of them, or some of: ${Object.keys(SECONDS).join(", ")}`)
  .option("--draft", "write copies under bench/out/, and leave the docs alone")
  .option("--smoke", "only try that the suites work, at small sizes; implies --draft")
  .option("--patience <factor>", "stop a suite after this many times its usual length", Number, 3)
  .parse();
const { smoke, draft = smoke, patience } = command.opts();
const chosen = command.args.length > 0 ? command.args : Object.keys(SECONDS);
const unknown = chosen.filter((name) => !Object.hasOwn(SECONDS, name));
if (unknown.length > 0)
  command.error(`No such suite: ${unknown.join(", ")}. Choose from: ${Object.keys(SECONDS).join(", ")}.`);
if (!(patience > 0)) command.error("--patience takes a number above 0.");

if (!existsSync(join(import.meta.dirname, "node_modules"))) {
  const install = spawnSync("npm", ["ci", "--ignore-scripts"], {
    cwd: import.meta.dirname,
    stdio: "inherit",
  });
  if (install.status !== 0) process.exit(1);
}
if (draft) for (const path of WRITTEN) cpSync(join(ROOT, path), join(DRAFT, path), { recursive: true });
// Exiting, unlike dying of the signal, ends the suites' processes.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));

const troubles = [];

async function run(name) {
  const startedAt = performance.now();
  const { report, skipped, failed } = await runSuite(join(import.meta.dirname, "suites", `${name}.mjs`), {
    limitSeconds: patience * Math.max(30, SECONDS[name]),
    env: smoke && { TUTTI_BENCH_SMOKE: "1" },
  });
  console.log(`\n## ${name} (${Math.round((performance.now() - startedAt) / 1_000)} s)\n`);
  const complain = (trouble) => {
    console.error(trouble);
    troubles.push(trouble);
  };
  if (!report) {
    complain(
      `${skipped ? "SKIPPED" : "FAILED"} ${name}: ${skipped ?? failed}. Its figures stay as they were.`,
    );
    return;
  }
  console.log(reportMarkdown(report));
  for (const { what, measured, wanted, isMet } of report.targets)
    if (!isMet && !smoke) troubles.push(`MISSED ${name}: ${what}: ${measured}, not ${wanted}`);
  try {
    writeReport(draft ? DRAFT : ROOT, name, report, MACHINE);
  } catch (error) {
    complain(`FAILED to write the figures of ${name}: ${error.message}`);
  }
}

const among = (suites) => Object.keys(suites).filter((name) => chosen.includes(name));
console.log(`${MACHINE}. Writing ${draft ? "copies under bench/out/" : "the docs"} as each suite ends.`);
for (const name of among(TIMED)) await run(name);
await Promise.all(among(SIMULATED).map(run));
console.log(["", ...troubles, `Done in ${(performance.now() / 60_000).toFixed(1)} minutes.`].join("\n"));
if (troubles.length > 0) process.exitCode = 1;
