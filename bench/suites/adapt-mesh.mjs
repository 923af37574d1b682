// Three peers of unequal speed, as real processes, serve a run in this one. The fastest is killed, and one as fast joins.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildWorkflow, createMeshKey, joinMesh } from "../../dist/index.js";
import { checkTarget, median, printTable } from "../measure.mjs";

const COMMAND = join(import.meta.dirname, "../../dist/tutti.js");
const OPERATORS = join(import.meta.dirname, "../adapt");
const GOAL_MS = 50;
const BEHAVIORS = { fine: 20, medium: 6, coarse: 2 };

const folder = mkdtempSync(join(tmpdir(), "tutti-"));
const key = join(folder, "key");
await createMeshKey(key);
const peers = [];
process.on("exit", () => {
  for (const peer of peers) peer.kill("SIGKILL");
  rmSync(folder, { recursive: true });
});

const mesh = await joinMesh({ key, onEvent: () => {} });
async function startPeer(slowdown) {
  const args = [
    "peer",
    "--key",
    key,
    "--join",
    mesh.addresses[0],
    "--tag",
    "worker",
    "--operators",
    OPERATORS,
  ];
  const env = { ...process.env, SLOWDOWN: slowdown };
  const peer = spawn(process.execPath, [COMMAND, ...args], { env, stdio: ["ignore", "ignore", "pipe"] });
  peers.push(peer);
  while (!String(await once(peer.stderr, "data")).includes("ready"));
  peer.stderr.resume();
  return peer;
}
const [fastest] = await Promise.all([1, 4, 4].map(startPeer));

const results = [];
const note = ({ ms }, { header: { delay } }) =>
  void results.push({ at: performance.now() - delay, delay, ms });
const behaviors = Object.fromEntries(Object.entries(BEHAVIORS).map(([name, ms]) => [name, { with: { ms } }]));
const workflow = await buildWorkflow(
  {
    goal: { atMost: { delay: GOAL_MS } },
    nodes: {
      tick: { use: "timer", with: { every: "50ms" } },
      detect: { use: "./detect.mjs", from: "tick", where: "worker", behaviors },
      out: { use: { role: "actuator", process: note }, from: "detect" },
    },
  },
  { folder: OPERATORS },
);
const startedAt = performance.now();
const tell = (text) =>
  console.log(`${((performance.now() - startedAt) / 1_000).toFixed(1).padStart(5)} s  ${text}`);
const run = await mesh.run(workflow, {
  onEvent: ({ message, behaviors, reason }) =>
    (message ?? reason) && tell(message ?? `${behaviors.detect}, ${reason}`),
});

await sleep(10_000);
const killedAt = performance.now();
fastest.kill("SIGKILL");
tell("The fastest peer is killed.");
await sleep(10_000);
await startPeer(1);
const joinedAt = performance.now();
tell("A fast peer has joined.");
await sleep(10_000);
const { nodes } = await run.stop();
await mesh.leave();

function spell(from, to) {
  const own = results.filter(({ at }) => at >= from && at < to);
  const ms = median(own.map((result) => result.ms));
  const delays = own.map(({ delay }) => delay);
  return {
    ms,
    count: own.length,
    onTime: (100 * delays.filter((delay) => delay <= GOAL_MS).length) / own.length,
    longest: Math.max(...delays),
  };
}
const spells = {
  "3 s before the kill": spell(killedAt - 3_000, killedAt - GOAL_MS),
  "the second after it": spell(killedAt - GOAL_MS, killedAt + 1_000),
  "from then to the join": spell(killedAt + 1_000, joinedAt),
  "from 6 s after the join": spell(joinedAt + 6_000, Infinity),
};
const nameOf = (ms) => Object.keys(BEHAVIORS).find((name) => BEHAVIORS[name] === ms);
console.log();
printTable([
  ["When", "Usual behavior", "Results", `Within ${GOAL_MS} ms, %`, "Longest, ms"],
  ...Object.entries(spells).map(([when, { ms, count, onTime, longest }]) => [
    when,
    nameOf(ms),
    count,
    onTime,
    longest,
  ]),
]);
const [before, , after, joined] = Object.values(spells);
checkTarget("work after the kill, as a share of before", after.ms / before.ms, { atMost: 0.99 });
checkTarget("on time from 1 s after the kill, %", after.onTime, { atLeast: 99 });
checkTarget("work after the join, as a share of before", joined.ms / before.ms, { atLeast: 1 });
checkTarget("objects lost", nodes.tick.emitted - results.length, { atMost: 0 });
process.exit();
