// Three detectors that fit one peer only at their worst. Two peers join, as real processes, and then one is killed.
import { setTimeout as sleep } from "node:timers/promises";
import { buildWorkflow } from "../../dist/index.js";
import { mean, percentWithin, sized, sum } from "../measure.mjs";
import { OPERATORS, startMesh } from "../mesh/in-process.mjs";
import { target } from "../report.mjs";

const GOAL_MS = 60;
const [BEST_MS, WORST_MS] = [32, 6];
const DETECTORS = ["left", "middle", "right"];
const QUIET_MS = Number(process.env.QUIET_SECONDS ?? sized(15, 1)) * 1_000;

const { mesh, startPeer } = await startMesh();

const [results, moves] = [[], []];
const nodes = { tick: { use: "timer", with: { every: "50ms" } } };
for (const name of DETECTORS) {
  const behaviors = { fine: { with: { ms: BEST_MS } }, coarse: { with: { ms: WORST_MS } } };
  const process = (value, { header: { delay } }) =>
    void results.push({ ...value, name, delay, at: performance.now() - delay });
  nodes[name] = { use: "./counting-detect.mjs", from: "tick", behaviors };
  nodes[`${name}-out`] = { use: { role: "actuator", process }, from: name };
}
const workflow = await buildWorkflow({ goal: { atMost: { delay: GOAL_MS } }, nodes }, { folder: OPERATORS });
const onEvent = ({ type, message }) => {
  if (type === "note" && message.startsWith("Moved to")) moves.push(performance.now());
};
const run = await mesh.run(workflow, { onEvent });

await sleep(6_000);
const aloneUntil = performance.now();
const [victim] = await Promise.all([startPeer(), startPeer()]);
const joinedAt = performance.now();
await sleep(22_000);
const killedAt = performance.now();
victim.kill("SIGKILL");
await sleep(10_000);
const quietFrom = performance.now();
await sleep(QUIET_MS);
const stats = await run.stop();
await mesh.leave();

function spell(from, to) {
  const own = results.filter(({ at }) => at >= from && at < to);
  const delays = own.map(({ delay }) => delay);
  return [own.length, 100 * mean(own, ({ ms }) => Number(ms === BEST_MS)), percentWithin(delays, GOAL_MS)];
}
const spells = {
  "The last 3 s alone": spell(aloneUntil - 3_000, aloneUntil),
  "The 10 s after the join": spell(joinedAt, joinedAt + 10_000),
  "From then to the kill": spell(joinedAt + 10_000, killedAt - GOAL_MS),
  "The 2 s after the kill": spell(killedAt - GOAL_MS, killedAt + 2_000),
  "From then on": spell(killedAt + 2_000, Infinity),
};
const [, , [, atBest, onTime], , [, atBestAfter]] = Object.values(spells);
const firstAtBest = (name) =>
  results.find((each) => each.name === name && each.at > joinedAt && each.ms === BEST_MS);
const secondsToBest =
  (Math.max(...DETECTORS.map((name) => firstAtBest(name)?.at ?? Infinity)) - joinedAt) / 1_000;
const faults = sum(DETECTORS, (name) => {
  const counts = results.filter((each) => each.name === name).map(({ count }) => count);
  return (
    Math.abs(stats.nodes.tick.emitted - counts.length) +
    sum(counts.map((count, at) => Number(count !== at + 1)))
  );
});

export default {
  parts: [
    [
      ["When", "Results", "At their best, %", "On time, %"],
      ...Object.entries(spells).map(([when, figures]) => [when, ...figures]),
    ],
    `Nodes moved ${moves.length} times in all.`,
  ],
  targets: [
    target("From the join until all run at their best", secondsToBest, { atMost: 10 }, " s"),
    target("At their best from 10 s after the join", atBest, { atLeast: 100 }, "%"),
    target("On time from 10 s after the join", onTime, { atLeast: 99 }, "%"),
    target("At their best after the kill", atBestAfter, { atMost: 67 }, "%"),
    target("Results lost, repeated or with wrong state", faults, { atMost: 0 }),
    target(`Moves in ${QUIET_MS / 1_000} quiet seconds`, moves.filter((at) => at > quietFrom).length, {
      atMost: 0,
    }),
  ],
};
