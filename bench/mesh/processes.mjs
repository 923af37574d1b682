// Starts peers and their rivals on loopback, and ends them all when the suite exits.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { TUTTI } from "../programs.mjs";
import { startChild, until } from "./children.mjs";

export { freePort, until } from "./children.mjs";

/** bench/run.mjs gives each suite a scratch folder to work in. */
export const folder = process.cwd();
spawnSync(process.execPath, [TUTTI, "keygen", "key"], { cwd: folder });

export function operator(name) {
  return join(import.meta.dirname, "operators", `${name}.mjs`);
}

/** `results` gathers the JSON lines of its standard output, and `events` those of its standard error. */
export function start(program, args) {
  const child = startChild(program, args, { cwd: folder });
  const exited = once(child, "close");
  const [results, events] = [child.stdout, child.stderr].map((input) => {
    const records = [];
    createInterface({ input }).on("line", (line) => {
      if (line.startsWith("{")) records.push({ ...JSON.parse(line), seenAtMs: performance.now() });
      else if (input === child.stdout || /^(error|warning)/i.test(line)) console.error(line);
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

export function startPeer(tag, seed, ...flags) {
  return startMember(
    ["peer", "--tag", tag, "--operators", join(import.meta.dirname, "operators"), ...flags],
    seed,
  );
}

export function startRun(nodes, seed, ...flags) {
  writeFileSync(join(folder, "flow.json"), JSON.stringify({ nodes }));
  return startMember(["run", "flow.json", ...flags], seed);
}

export function movesIn({ events }) {
  return events.filter(({ message }) => message?.startsWith("Moved to"));
}

export async function deploy(nodes, seed) {
  writeFileSync(join(folder, "flow.json"), JSON.stringify({ nodes }));
  const { exited } = start(process.execPath, [
    TUTTI,
    "deploy",
    "flow.json",
    "--key",
    "key",
    "--join",
    seed.address,
  ]);
  const [status] = await exited;
  if (status !== 0) throw new Error(`The deploy ended with status ${status}`);
}

/** The peer that last said that it runs a node. */
export function ownerOf(node, peers) {
  const tookAt = ({ events }) =>
    events.findLast((event) => event.node === node && /this peer\.$/.test(event.message))?.seenAtMs ?? -1;
  return peers.filter((peer) => tookAt(peer) >= 0).sort((a, b) => tookAt(b) - tookAt(a))[0];
}
