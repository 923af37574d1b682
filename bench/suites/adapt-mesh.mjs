// Three peers of unequal speed, as real processes, serve a run in this one. The fastest is killed, and one as fast joins.
import { spawn } from "node:child_process";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { buildWorkflow, createMeshKey, joinMesh } from "../../dist/index.js";
import { median, percentWithin } from "../measure.mjs";
import { firstMatch, mustLast, TUTTI } from "../programs.mjs";
import { target } from "../report.mjs";

const OPERATORS = join(import.meta.dirname, "../adapt");
const GOAL_MS = 50;
const BEHAVIORS = { fine: 20, medium: 6, coarse: 2 };

const key = resolve("key");
await createMeshKey(key);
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
  const peer = mustLast(spawn(process.execPath, [TUTTI, ...args, "--json"], { env }));
  await firstMatch(peer.stderr, /"type":"ready"/);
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
const run = await mesh.run(workflow, { onEvent: () => {} });

// The node may start on a slow peer, and must then try the others in turn.
const isOnFastest = () => results.at(-1)?.ms === BEHAVIORS.fine && results.at(-1).delay < GOAL_MS;
while (!isOnFastest() && performance.now() - startedAt < 30_000) await sleep(50);
const foundAfter = (performance.now() - startedAt) / 1_000;
await sleep(4_000);
const killedAt = performance.now();
fastest.kill("SIGKILL");
await sleep(10_000);
await startPeer(1);
const joinedAt = performance.now();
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
    onTime: percentWithin(delays, GOAL_MS),
    longest: Math.max(...delays),
  };
}
const spells = {
  "The 3 s before the kill": spell(killedAt - 3_000, killedAt - GOAL_MS),
  "The second after it": spell(killedAt - GOAL_MS, killedAt + 1_000),
  "From then to the join": spell(killedAt + 1_000, joinedAt),
  "From 6 s after the join": spell(joinedAt + 6_000, Infinity),
};
const nameOf = (ms) => Object.keys(BEHAVIORS).find((name) => BEHAVIORS[name] === ms);
const [before, , after, joined] = Object.values(spells);
const secondsAt = (at) => (at - startedAt) / 1_000;
const series = Object.entries(BEHAVIORS).map(([name, ms]) => ({
  name,
  style: "points",
  points: results.filter((result) => result.ms === ms).map(({ at, delay }) => [secondsAt(at), delay]),
}));
const goal = {
  name: "goal",
  style: "dashed",
  points: [results[0], results.at(-1)].map(({ at }) => [secondsAt(at), GOAL_MS]),
};
const [killed, rejoined] = [killedAt, joinedAt].map((at) => Math.round(secondsAt(at)));

export default {
  parts: [
    [
      ["When", "Usual behavior", "Results", "On time, %", "Longest delay, ms"],
      ...Object.entries(spells).map(([when, { ms, count, onTime, longest }]) => [
        when,
        nameOf(ms),
        count,
        onTime,
        longest,
      ]),
    ],
    {
      image: "adaptation-mesh",
      plot: {
        title: `The fast peer is killed at ${killed} s, and another joins at ${rejoined} s`,
        x: { label: "seconds" },
        y: { label: "delay of each result, ms", log: true },
        series: [...series, goal],
      },
    },
  ],
  targets: [
    target("From the start until it runs on the fast peer", foundAfter, { atMost: 7 }, " s"),
    target("Work in a call after the kill, against before", after.ms / before.ms, { atMost: 0.99 }, "×"),
    target("On time from 1 s after the kill", after.onTime, { atLeast: 99 }, "%"),
    target("Work in a call after the join, against before", joined.ms / before.ms, { atLeast: 1 }, "×"),
    target("Objects lost or repeated", Math.abs(nodes.tick.emitted - results.length), { atMost: 0 }),
  ],
};
