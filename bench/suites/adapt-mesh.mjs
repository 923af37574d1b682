// Three peers of unequal speed, as real processes, serve a run in this one. The fastest is killed, and one as fast joins.
import { setTimeout as sleep } from "node:timers/promises";
import { buildWorkflow } from "../../dist/index.js";
import { median, percentWithin } from "../measure.mjs";
import { OPERATORS, startMesh } from "../mesh/in-process.mjs";
import { target } from "../report.mjs";

const GOAL_MS = 50;
const BEHAVIORS = { fine: 20, medium: 6, coarse: 2 };

const { mesh, startPeer } = await startMesh();
const startWorker = (slowdown) => startPeer(["--tag", "worker"], { SLOWDOWN: slowdown });
const [fastest] = await Promise.all([1, 4, 4].map(startWorker));

const results = [];
const note = ({ tick, ms }, { header: { delay } }) =>
  void results.push({ at: performance.now() - delay, delay, tick, ms });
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
await startWorker(1);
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
const ticksSeen = new Set(results.map(({ tick }) => tick)).size;
const [lost, repeated] = [Math.abs(nodes.tick.emitted - ticksSeen), results.length - ticksSeen];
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
    target("Objects lost or repeated", lost + repeated, { atMost: 0 }),
  ],
};
