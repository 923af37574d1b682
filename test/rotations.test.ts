import { buildWorkflow, testWorkflow } from "tuttiflow";
import { expect, test } from "vitest";

/** The value at `share` of the way between two readings, and the warnings. */
async function blend(declared, earlier, later, share = 0.5) {
  const sensor = { use: "input", with: { live: false } };
  const both = {
    from: { lead: "lead", side: { node: "side", ...declared } },
    window: "1s",
    match: "interpolate",
  };
  const run = await testWorkflow(await buildWorkflow({ nodes: { lead: sensor, side: sensor, both } }));
  run.input("side").push(earlier, 0);
  run.input("lead").push(0, 1_000 * share);
  run.input("side").push(later, 1_000);
  await run.stop();
  const warnings = run.events.filter(({ type }) => type === "warning").map(({ message }) => message);
  return { value: run.outputs("both")[0].value.side, warnings };
}

test.each([
  [350, 10, 0.5, 0],
  [350, 10, 0.25, 355],
  [10, 350, 0.75, 355],
  [170, -170, 0.5, 180],
  [170, -170, 0.75, -175],
  [-10, 10, 0.25, -5],
  [710, 730, 0.5, 720],
])("from %d° to %d°, at %d, is %d°", async (earlier, later, share, angle) => {
  expect(await blend({ degrees: "." }, earlier, later, share)).toEqual({ value: angle, warnings: [] });
});

test("only the declared members go round", async () => {
  const reading = (n, yaw) => ({ "imu.heading": n, range: n, joints: [{ yaw }] });
  const declared = { degrees: "imu.heading", radians: ["joints[*].yaw"] };
  expect(await blend(declared, reading(350, 3), reading(10, -3), 0.25)).toEqual({
    value: { "imu.heading": 355, range: 265, joints: [{ yaw: expect.closeTo(3 + (Math.PI - 3) / 2, 12) }] },
    warnings: [],
  });
});

/** A turn about the axis (2, 3, 6) / 7. */
const turn = (degrees, scale = 1) => {
  const half = (degrees * Math.PI) / 360;
  return [...[2, 3, 6].map((part) => (part / 7) * Math.sin(half)), Math.cos(half)].map(
    (part) => part * scale,
  );
};

test.each([
  ["a list", (parts) => parts],
  ["a typed array", (parts) => Float64Array.from(parts)],
  ["a record", ([x, y, z, w]) => ({ x, y, z, w })],
  ["columns", ([qx, qy, qz, qw]) => ({ qx, qy, qz, qw })],
])("a quaternion as %s turns evenly, whatever its sign and length", async (_, write) => {
  const { value, warnings } = await blend(
    { quaternions: "q" },
    { q: write(turn(20)) },
    { q: write(turn(180, -2)) },
    0.25,
  );
  expect([Object.values(value.q), warnings]).toEqual([turn(60).map((part) => expect.closeTo(part, 12)), []]);
});

test("a wrong path gets a warning, and a declaration with no use is a mistake", async () => {
  const { warnings } = await blend({ quaternions: "pose.orientaton" }, { pose: {} }, { pose: {} });
  expect(warnings).toEqual([expect.stringContaining('no quaternion at "pose.orientaton"')]);
  const both = { from: { a: "a", b: { node: "b", degrees: "." } }, window: 5 };
  await expect(buildWorkflow({ nodes: { a: {}, b: {}, both } })).rejects.toThrow("that is interpolated");
});
