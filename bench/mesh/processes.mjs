// Starts peers and their rivals on loopback, and ends them all when the suite exits.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const TUTTI = join(import.meta.dirname, "../../dist/tutti.js");
const PATIENCE_MS = 60_000;

export const folder = mkdtempSync(join(tmpdir(), "tutti-bench-"));
const children = new Set();
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(folder, { recursive: true, force: true });
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
spawnSync(process.execPath, [TUTTI, "keygen", "key"], { cwd: folder });

export function operator(name) {
  return join(import.meta.dirname, "operators", `${name}.mjs`);
}

export async function until(what, check) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const result = check();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`Waited in vain for ${what}`);
    await sleep(5);
  }
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `results` gathers the JSON lines of its standard output, and `events` those of its standard error. */
export function start(program, args) {
  const child = spawn(program, args, { cwd: folder });
  children.add(child);
  const exited = once(child, "close").then(() => children.delete(child));
  const [results, events] = [child.stdout, child.stderr].map((input) => {
    const records = [];
    createInterface({ input }).on("line", (line) => {
      if (line.startsWith("{")) records.push({ ...JSON.parse(line), seenAtMs: performance.now() });
      else console.error(line);
    });
    return records;
  });
  return { child, results, events, exited };
}

async function startMember(args, seed) {
  const joining = seed ? ["--join", seed.address] : [];
  const member = start(process.execPath, [TUTTI, ...args, "--key", "key", "--json", ...joining]);
  const { id, addresses } = await until("a peer", () => member.events.find(({ type }) => type === "ready"));
  return { ...member, id, address: addresses[0] };
}

export function startPeer(tag, seed) {
  return startMember(["peer", "--tag", tag, "--operators", join(import.meta.dirname, "operators")], seed);
}

export function startRun(nodes, seed) {
  writeFileSync(join(folder, "flow.json"), JSON.stringify({ nodes }));
  return startMember(["run", "flow.json"], seed);
}

export function movesIn({ events }) {
  return events.filter(({ message }) => message?.startsWith("Moved to"));
}
