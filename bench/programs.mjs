// The programs that suites run. bench/run.mjs ends whatever a suite leaves running.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const TUTTI = join(import.meta.dirname, "../dist/tutti.js");

export class MissingProgram extends Error {}

export function works(program, ...args) {
  return spawnSync(program, args).status === 0;
}

/** Runs a program to its end, and gives what it printed. */
export function output(program, ...args) {
  return execFileSync(program, args, { encoding: "utf8", stdio: "pipe" }).trim();
}

/** Skips the suite unless `isPresent`. */
export function need(debianPackages, isPresent) {
  if (!isPresent) throw new MissingProgram(`it needs these Debian packages: ${debianPackages}`);
}

/** Of a peer in bench/package.json. */
export function versionOf(name) {
  return JSON.parse(readFileSync(join(import.meta.dirname, "package.json"), "utf8")).dependencies[name];
}

/** Fails the suite if the child ends by itself, where waiting for its answer would hang. */
export function mustLast(child) {
  return child.on("exit", (status, signal) => {
    if (!child.killed) throw new Error(`${child.spawnargs.join(" ")} ended with ${signal ?? status}`);
  });
}

/** Gives the first match in a stream's lines, and goes on draining it. */
export function firstMatch(input, pattern) {
  return new Promise((resolve) => {
    createInterface({ input }).on("line", (line) => {
      const match = pattern.exec(line);
      if (match) resolve(match[0]);
    });
  });
}

/** The processor time that all threads of a child have taken, from Linux's count of hundredths of a second. */
export function cpuMsOf({ child }) {
  const fields = readFileSync(`/proc/${child.pid}/stat`, "latin1").split(") ")[1].split(" ");
  return 10 * (Number(fields[11]) + Number(fields[12]));
}
