// Runs the suites named on the command line, or all of them, each in a process of its own.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { cpus } from "node:os";
import { basename, join } from "node:path";

const here = import.meta.dirname;
const known = readdirSync(join(here, "suites")).map((file) => basename(file, ".mjs"));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
const unknown = chosen.filter((name) => !known.includes(name));
if (unknown.length > 0) {
  console.error(`No such suite: ${unknown.join(", ")}. Choose from: ${known.join(", ")}.`);
  process.exit(2);
}

if (!existsSync(join(here, "node_modules"))) {
  const install = spawnSync("npm", ["ci", "--ignore-scripts"], { cwd: here, stdio: "inherit" });
  if (install.status !== 0) process.exit(1);
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of chosen) {
  console.log(`\n## ${name}\n`);
  const suite = spawnSync(process.execPath, [join(here, "suites", `${name}.mjs`)], { stdio: "inherit" });
  if (suite.status !== 0) process.exitCode = 1;
}
