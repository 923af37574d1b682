// What every benchmark with real processes needs. No child outlives the script that started it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export const PATIENCE_MS = 60_000;

const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

export function startChild(program, args, options) {
  const child = spawn(program, args, options);
  children.add(child);
  return child.on("exit", () => children.delete(child));
}

/** Gives what `check` does, once that is truthy. */
export async function until(what, check, gapMs = 5) {
  for (const deadline = performance.now() + PATIENCE_MS; performance.now() < deadline; await sleep(gapMs)) {
    const found = await check();
    if (found) return found;
  }
  throw new Error(`Waited ${PATIENCE_MS / 1000} s for ${what}.`);
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
