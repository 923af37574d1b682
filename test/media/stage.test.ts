import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { buildWorkflow, loadWorkflow, startWorkflow, testWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { startTutti } from "../support/command.ts";
import { openFilter, operatorNamed, positionAgreement, stageTicks } from "./drive.ts";

const FLOW = fileURLToPath(new URL("../../examples/stage/flow.yaml", import.meta.url));

async function ticksOf(name, params) {
  const ticks = [];
  for await (const tick of stageTicks(name, params)) ticks.push(tick);
  return ticks;
}

test("the example's target is within 2% of the stage's width in 95% of frames", async () => {
  const settings = ["live=false", "duration=8s", "seed=7"];
  const set = ["camera", "microphones"].flatMap((node) => settings.map((setting) => `${node}.${setting}`));
  const run = await startWorkflow(await loadWorkflow(FLOW, { set: [...set, "monitor.port=0"] }));
  const [singer, errors] = [new Map(), []];
  run.subscribe("camera.truth", ({ performers }, time) => singer.set(time, performers[0]));
  run.subscribe("target", ({ x, y }, time) =>
    errors.push(Math.hypot(x - singer.get(time).x, (y - singer.get(time).y) * 0.75)),
  );
  const { nodes } = await run.finished;
  expect([singer.size, nodes.monitor.received]).toEqual([240, 240]);
  expect(errors.filter((error) => error <= 0.02).length).toBeGreaterThanOrEqual(0.95 * 240);
  expect(readFileSync(FLOW, "utf8")).not.toMatch("truth");
});

test("the example runs live with no other program, and stops cleanly", async () => {
  const { child, waitFor, exited } = startTutti(["run", FLOW, "--set", "monitor.port=0"], {
    env: { PATH: "" },
  });
  const [address] = await waitFor("stderr", /http:\/\/127\.0\.0\.1:\d+\//);
  expect((await fetch(address)).status).toBe(200);
  child.kill("SIGINT");
  expect((await exited).status).toBe(0);
});

test.each(["stage-camera", "stage-microphones", "stage-floor"])("%s repeats from its seed", async (name) => {
  const small = name === "stage-camera" ? { width: 33, height: 17 } : {};
  const [first, again, other] = await Promise.all(
    [1, 1, 2].map((seed) => ticksOf(name, { seed, duration: "100ms", ...small })),
  );
  expect(first.map(({ time }) => time)).toEqual([0, 33_333, 66_666]);
  expect(again).toEqual(first);
  expect(other[0].value).not.toEqual(first[0].value);
});

test("the camera's noise has the stated size, changes with each frame, and never wraps around", async () => {
  const [[clean, next], [noisy, later], [wild]] = await Promise.all(
    [0, 1, 5].map((noise) => ticksOf("stage-camera", { noise, scale: 0.25, duration: "50ms" })),
  );
  const grain = (tick, base) => Array.from(tick.value.data, (level, at) => level - base.value.data[at]);
  const squares = grain(noisy, clean).map((level) => level * level);
  expect(Math.sqrt(squares.reduce((a, b) => a + b) / squares.length)).toBeCloseTo(6, 0);
  expect(grain(later, next).slice(0, 99)).not.toEqual(grain(noisy, clean).slice(0, 99));
  expect(grain(wild, clean).every((level) => Math.abs(level) <= 90)).toBe(true);
});

test("the floor's pressure shows where a performer stands", async () => {
  const feet = await openFilter("color-blobs", { color: "#ffffff", tolerance: 1 });
  for (const { value, performers } of await ticksOf("stage-floor", { performers: 1, fps: 2 })) {
    expect(positionAgreement(performers, feet(value))).toBeGreaterThan(0.6);
  }
});

test("a live camera follows a change of its parameters at the next frame, and counts the frames that it misses", async () => {
  const frames = [];
  const ticks = [];
  let now = 1_798_199_100_000_000;
  const context = {
    params: { seed: 1, performers: 1, fps: 30, noise: 0, width: 64, height: 48, scale: 1, frameStep: 1 },
    clock: { now: () => now, at: (time, callback) => ticks.push([time, callback]) },
    emit: (value, _time, port) => port ?? frames.push([now % 1e6, value.width]),
    drop: (reason) => frames.push(reason),
    onClose: () => {},
  };
  await operatorNamed("stage-camera").listen(context);
  for (let step = 0; step < 4; step++) {
    if (step === 1) context.params = { ...context.params, scale: 0.5, frameStep: 2 };
    const [time, callback] = ticks.shift();
    now = step === 3 ? time + 140_000 : time;
    callback();
  }
  expect(frames).toEqual([[33_333, 64], [66_666, 32], [133_333, 32], "behind", "behind", [340_000, 32]]);
});

test("live microphones lose no sample between blocks, and end when told", async () => {
  const run = await testWorkflow(
    await buildWorkflow({ nodes: { ears: { use: "stage-microphones", with: { duration: "1010ms" } } } }),
  );
  await run.advance("2s");
  await run.finished;
  const lengths = run.outputs("ears").map(({ value }) => value.channels[0].length);
  expect([lengths.length, lengths.reduce((a, b) => a + b)]).toEqual([30, 16_000]);
});
