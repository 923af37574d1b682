// The stage example: how far its target is from the truth, and how long a frame takes to reach the monitor.
import { fork } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "yaml";
import { buildWorkflow, startWorkflow } from "../../dist/index.js";
import { percentile, percentWithin, sized } from "../measure.mjs";
import { errorPercent, openFilter, STAGE_ARRAY, stageTicks } from "../media/operators.mjs";
import { mustLast } from "../programs.mjs";
import { figure, target } from "../report.mjs";

const FLOW = join(import.meta.dirname, "../../examples/stage/flow.yaml");
const SEEDS = sized([11, 12, 13], [11]);
const [PERIOD_MS, WARM_UP_MS, LIVE_MS] = [1_000 / 30, 2_000, sized(20_000, 2_000)];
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
      const { camera, microphones, shape, sound, target: fused } = definition.nodes;
      const nodes = { camera, microphones, shape, sound, target: fused };
      Object.assign(definition, { goal: undefined, nodes });
      for (const sensor of [camera, microphones])
        sensor.with = { ...sensor.with, seed, noise, live: false, duration: sized("10s", "1s") };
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
  const viewer = mustLast(fork(join(import.meta.dirname, "../media/viewer.mjs"), [address]));
  await once(viewer, "message");
  await sleep(WARM_UP_MS);
  const delays = [];
  let [frames, lastTick] = [0, undefined];
  // Listeners are called after the nodes that read the same output, so the monitor has the frame by then.
  run.subscribe("picture", ({ width }, time) => {
    const tick = Math.floor(time / 1_000 / PERIOD_MS);
    for (let due = (lastTick ?? tick - 1) + 1; due <= tick; due++)
      delays.push(width === 640 ? wallMs() - due * PERIOD_MS : Infinity);
    lastTick = tick;
    frames++;
  });
  const before = process.cpuUsage();
  await sleep(LIVE_MS);
  const { user, system } = process.cpuUsage(before);
  const fps = (1_000 * frames) / LIVE_MS;
  viewer.send("count");
  const [viewed] = await once(viewer, "message");
  if (viewed === 0) throw new Error("The viewer was sent no frames");
  viewer.kill();
  await run.abort();
  return { delays, fps, cores: (user + system) / 1_000 / LIVE_MS };
}

/** The same work as plain calls in a loop, with no engine, timers or viewer: the floor for the delay. */
async function bareDelays() {
  const [color, shape, sound, fuse, picture] = await Promise.all([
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
    picture({ camera, color: color(camera), ...found, target: fuse(found) });
    delays.push(performance.now() - start);
    start = performance.now();
  }
  return delays.slice(WARM_UP_MS / PERIOD_MS);
}

const { delays, fps, cores } = await liveDelays();
const bare = await bareDelays();
const trials = [];
for (const [plan, noise] of [
  [PLANS.best, 1],
  [PLANS.middle, 1],
  [PLANS.cheapest, 1],
  [PLANS.best, 3],
])
  trials.push({ plan, noise, errors: await errorsOf(plan, noise) });

const at = (samples, ...shares) => shares.map((share) => percentile(samples, share));
const p99 = percentile(delays, 0.99);

export default {
  parts: [
    [
      ["From camera to monitor", "Median, ms", "p99, ms", "Longest, ms"],
      [`Live, using ${figure(cores, 2)} of a core`, ...at(delays, 0.5, 0.99, 1)],
      ["The same operators in a loop, with no engine, pauses or viewer", ...at(bare, 0.5, 0.99, 1)],
    ],
    [
      ["Camera, shape, sound", "Noise", "Median error", "p95", "Within 2%", "Median error of sound alone"],
      ...trials.map(({ plan, noise, errors }) => [
        Object.values(plan).join(", "),
        noise,
        ...at(errors.target, 0.5, 0.95),
        `${figure(percentWithin(errors.target, 2))}%`,
        ...at(errors.sound, 0.5),
      ]),
    ],
  ],
  targets: [
    target(
      "Frames within 2%, on the best plan",
      percentWithin(trials[0].errors.target, 2),
      { atLeast: 95 },
      "%",
    ),
    target("p99 from camera to monitor", p99, { atMost: 33 }, " ms"),
    target("Frames a second, of 30", fps, { atLeast: 29.7 }),
  ],
  headline: [
    "The stage at 640×480 and 30 frames a second",
    `${figure(p99)} ms from camera to monitor, at the 99th percentile`,
  ],
};
