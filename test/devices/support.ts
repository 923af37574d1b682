import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { vi } from "vitest";
import { folderWith, startTutti, valuesSoFar } from "../support/command.ts";

export function eventually(check) {
  return vi.waitFor(check, { timeout: 30_000, interval: 10 });
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export function startFlow(nodes, { files = {}, env, command = ["run", "flow.json"] } = {}) {
  const folder = folderWith({ "flow.json": { nodes }, ...files });
  const run = startTutti([...command, "--stats", "stats.json"], { cwd: folder, env });
  return {
    ...run,
    folder,
    values: () => valuesSoFar(run.output.stdout),
    stats: () => JSON.parse(readFileSync(join(folder, "stats.json"), "utf8")).nodes,
    /** Hands values to the node `feed`. */
    send: (...values) => run.child.stdin.write(values.map((v) => `${JSON.stringify({ v })}\n`).join("")),
    finish() {
      run.child.stdin.end();
      return run.exited;
    },
    interrupt() {
      run.child.kill("SIGINT");
      return run.exited;
    },
  };
}

export const feed = { use: "log-in", with: { path: "-", live: true, value: "v" } };

/** Runs an actuator on the values that the test sends. */
export function startActuator(use, params, options) {
  return startFlow({ feed, device: { use, from: "feed", with: params } }, options);
}

/** Runs a sensor, and prints what it emits. */
export function startSensor(use, params, options) {
  return startFlow({ device: { use, with: params }, out: { use: "log-out", from: "device" } }, options);
}
