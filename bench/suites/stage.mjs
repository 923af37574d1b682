// The stage example: how far its target is from the truth, and how long a frame takes to reach the monitor.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { checkTarget, percentile, printTable } from "../measure.mjs";
import { errorPercent, openFilter, STAGE_ARRAY, stageTicks } from "../media/operators.mjs";

const FLOW = join(import.meta.dirname, "../../examples/stage/flow.yaml");
const SEEDS = [11, 12, 13];
const [PERIOD_MS, WARM_UP_MS, LIVE_MS] = [1_000 / 30, 2_000, 20_000];
const PLANS = {
  best: { camera: "full", shape: "fine", sound: "fine" },
  middle: { camera: "half", shape: "medium", sound: "medium" },
  cheapest: { camera: "sparse", shape: "coarse", sound: "coarse" },
};

async function startExample(change, onEvent) {
  const definition = parse(readFileSync(FLOW, "utf8"));
  definition.nodes.monitor.with.port = 0;
  change(definition);
  // The figures are for the best plan, so one stall must not make it step down.
  return startWorkflow(await buildWorkflow(definition, { folder: dirname(FLOW) }), { onEvent, adapt: false });
}

/** A frame with no estimate counts as wrong. */
async function errorsOf(plan, noise) {
  const errors = { target: [], sound: [] };
  for (const seed of SEEDS) {
    const run = await startExample((definition) => {
      const { camera, microphones, shape, sound, target } = definition.nodes;
      Object.assign(definition, { goal: undefined, nodes: { camera, microphones, shape, sound, target } });
      for (const sensor of [camera, microphones])
        sensor.with = { ...sensor.with, seed, noise, live: false, duration: "10s" };
      for (const [name, pin] of Object.entries(plan)) definition.nodes[name].pin = pin;
    });
    const frames = new Map();
    const at = (time) => frames.get(time) ?? frames.set(time, {}).get(time);
    run.subscribe("camera.truth", ({ performers }, time) =>
      Object.assign(at(time), { singer: performers[0] }),
    );
    for (const name of Object.keys(errors)) {
      run.subscribe(name, (value, time) => Object.assign(at(time), { [name]: value }));
    }
    await run.finished;
    for (const frame of frames.values()) {
      if (frame.singer)
        for (const name of Object.keys(errors)) errors[name].push(errorPercent(frame[name], frame.singer));
    }
  }
  return errors;
}

const wallMs = () => performance.timeOrigin + performance.now();

/** Times each frame from the moment that it was due, so that rendering, a late timer and a lost frame all count. */
async function liveDelays() {
  let address;
  const run = await startExample(
    () => {},
    (event) => {
      address ??= /http:\/\/(\S+?)\//.exec(event.message ?? "")?.[1];
    },
  );
  const viewer = fork(join(import.meta.dirname, "../media/viewer.mjs"), [address]);
  await once(viewer, "message");
  await sleep(WARM_UP_MS);
  const delays = [];
  let lastTick;
  // Listeners are called after the nodes that read the same output, so the monitor has the frame by then.
  run.subscribe("picture", ({ width }, time) => {
    const tick = Math.floor(time / 1_000 / PERIOD_MS);
    for (let due = (lastTick ?? tick - 1) + 1; due <= tick; due++)
      delays.push(width === 640 ? wallMs() - due * PERIOD_MS : Infinity);
    lastTick = tick;
  });
  const before = process.cpuUsage();
  await sleep(LIVE_MS);
  const { user, system } = process.cpuUsage(before);
  viewer.kill();
  await run.abort();
  return { delays, cores: (user + system) / 1_000 / LIVE_MS };
}

/** The same work as plain calls in a loop, with no engine, timers or viewer: the floor for the delay. */
async function bareDelays() {
  const [color, shape, sound, target, picture] = await Promise.all([
    openFilter("color-blobs", { color: "#f02832" }),
    openFilter("shapes", { only: "circle" }),
    openFilter("sound-direction", STAGE_ARRAY),
    openFilter("fuse-positions"),
    openFilter("overlay"),
  ]);
  const blocks = stageTicks("stage-microphones");
  const delays = [];
  let start = performance.now();
  for await (const { value: camera } of stageTicks("stage-camera")) {
    const found = { shape: shape(camera), sound: sound((await blocks.next()).value.value) };
    picture({ camera, color: color(camera), ...found, target: target(found) });
    delays.push(performance.now() - start);
    start = performance.now();
  }
  return delays.slice(WARM_UP_MS / PERIOD_MS);
}

const { delays, cores } = await liveDelays();
const spread = (samples) => [samples.length, ...[0.5, 0.99, 1].map((share) => percentile(samples, share))];
printTable([
  ["640×480", "Frames", "p50, ms", "p99, ms", "Longest, ms"],
  ["Live, with a viewer", ...spread(delays)],
  ["Plain calls in a loop", ...spread(await bareDelays())],
]);
console.log(`The live run used ${cores.toFixed(2)} cores.\n`);

const close = (errors) => (100 * errors.filter((error) => error <= 2).length) / errors.length;
const rows = [];
for (const [name, noise] of [
  ["best", 1],
  ["middle", 1],
  ["cheapest", 1],
  ["best", 3],
]) {
  const { target, sound } = await errorsOf(PLANS[name], noise);
  rows.push([
    name,
    noise,
    percentile(target, 0.5),
    percentile(target, 0.95),
    close(target),
    percentile(sound, 0.5),
    close(sound),
  ]);
}
printTable([
  [
    "Plan",
    "Noise",
    "p50 error, %",
    "p95 error, %",
    "Within 2%, %",
    "Sound alone: p50 error, %",
    "Within 2%, %",
  ],
  ...rows,
]);
checkTarget("% of frames with the target within 2% of the stage's width", rows[0][4], { atLeast: 95 });
checkTarget("p99 from sensor to actuator, ms", percentile(delays, 0.99), { atMost: 33 });
checkTarget("frames a second", delays.length / (LIVE_MS / 1_000), { atLeast: 29.7 });
