import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { folderWith, startTutti, tutti, valuesSoFar } from "./command.ts";

/** Counts its objects, so that its results are right only if its state has survived. */
export const TALLY = `export default (value, { state }) => {
  state.count = (state.count ?? 0) + 1;
  return { value, count: state.count, pid: process.pid };
};`;

/** `npm run test:full` repeats the faults as often as the promises were measured with. */
export const IS_FULL = import.meta.env.MODE === "full";

export const eventually = (check, timeout = 40_000) => vi.waitFor(check, { timeout, interval: 20 });

/** A folder with a key and `files`, and ways to start commands in it. `seed` is any member to join by. */
export function meshIn(files = {}) {
  const cwd = folderWith(files);
  writeFileSync(join(cwd, "key"), `tutti-mesh-key 1 ${randomBytes(32).toString("hex")}\n`, { mode: 0o600 });
  const flags = (seed) => ["--key", "key", ...(seed ? ["--join", seed.address] : [])];
  const member = async (args, seed, options) => {
    const started = startTutti([...args, ...flags(seed)], { cwd, ...options });
    const [, id, address] = await started.waitFor("stderr", /Peer (\w+) is ready on ([^\s,]+)/);
    return { ...started, id, address, values: () => valuesSoFar(started.output.stdout) };
  };
  const command = (args, seed, options) => tutti([...args, ...flags(seed)], { cwd, ...options });
  return {
    cwd,
    command,
    peer: (args = [], seed = undefined, options = {}) => member(["peer", ...args], seed, options),
    run: (args, seed, options = {}) => member(["run", ...args], seed, options),
    async succeed(args, seed, options = {}) {
      const result = await command(args, seed, options);
      expect(result.status, result.stderr).toBe(0);
      return result;
    },
  };
}

export async function end({ child, exited }, signal = "SIGTERM") {
  child.kill(signal);
  return exited;
}
