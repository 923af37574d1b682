import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, tutti } from "./support/command.ts";
import { lacksSharedData, sharedData } from "./support/needs.ts";

const stage = (goal) => `goal: ${goal}
nodes:
  camera:
    behaviors:
      only: { size: 64, frequency: 30 }
  dancer:
    from: camera
    behaviors:
      fine:   { precision: 0.95, delay: 24.00004 }
      coarse: { precision: 0.70, delay: 3.00004 }
  out: { from: dancer }
`;

function plan(flow, ...flags) {
  const cwd = folderWith({ "flow.yaml": flow });
  return tutti(["plan", "flow.yaml", ...flags], { cwd }).then((result) => ({ ...result, cwd }));
}

test("--json gives the plan and its outcome", async () => {
  const { status, stdout, stderr } = await plan(stage("{ atMost: { delay: 60ms } }"), "--json");
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(JSON.parse(stdout)).toMatchObject({
    status: "optimal",
    gap: 0,
    behaviors: { camera: "only", dancer: "fine" },
    planningMs: expect.any(Number),
    outcome: { precision: 0.95, delay: 24.00004, resource: 0, size: 64, frequency: 30, load: 0 },
  });
});

test("the table shows each node, the critical path, what binds and the frontier", async () => {
  const { stdout, cwd } = await plan(stage("{ atMost: { delay: 20ms } }"), "--svg", "trade.svg");
  expect(stdout).toMatch(/^dancer +coarse +0\.7 +3 +3 +0 +64 +30 +0$/m);
  expect(stdout).toContain("Critical path: camera → dancer → out");
  expect(stdout).toContain("delay at most 20 ms binds, at 3 ms. Without it, precision could be 0.95.");
  expect(stdout).toMatch(/^\* +3 +0\.7 +dancer: coarse\n +24 +0\.95 +dancer: fine$/m);
  expect(readFileSync(join(cwd, "trade.svg"), "utf8")).toContain("The best precision for each delay");
});

test("a goal that cannot be met exits with 3, and the nearest goal works as printed", async () => {
  const { status, stdout } = await plan(stage("{ atMost: { delay: 2ms } }"));
  expect(status).toBe(3);
  expect(stdout).toContain('The bottleneck is "dancer"');
  const [, nearest] = stdout.match(/^ {2}goal: (.*)$/m);
  expect(nearest).toBe("{ maximize: precision, atMost: { delay: 3.001 } }");
  expect((await plan(stage(nearest))).status).toBe(0);
});

test("a rate that nothing gives is pointed out", async () => {
  const { status, stderr } = await plan(stage("{ maximize: frequency }").replace(", frequency: 30", ""));
  expect(status).toBe(0);
  expect(stderr).toMatch(/flow\.yaml:3:3: Warning: the goal depends on the rate .* of sensor "camera"/);
});

test.each([
  ["delay: 24.00004", "delay: -1", /flow\.yaml:9:\d+: /],
  ["delay: 24.00004", "delay: .inf", /flow\.yaml:9:\d+: /],
  ["delay: 24.00004", "delay: { perInput: 1e308 }", /flow\.yaml:9:\d+: The delay overflows/],
  ["from: camera", "from: [camera, { node: out, feedback: true }]", /flow\.yaml:6:3: .*no fixed point/],
])("%s → %s is a located mistake", async (good, bad, message) => {
  const { status, stdout, stderr } = await plan(stage("{}").replace(good, bad));
  expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
  expect(stderr).toMatch(message);
});

test.skipIf(lacksSharedData())("YOLO26 on a CPU: nothing fits 33 ms, n fits 50 and s fits 100", async () => {
  const variants = readFileSync(sharedData("variants.csv"), "utf8")
    .split("\n")
    .map((line) => line.split(","))
    .filter(([family, , , , device]) => family === "yolo26-detect" && device.startsWith("CPU"))
    .map(([, name, , quality, , latency]) => [name, { precision: quality / 100, delay: Number(latency) }]);
  const nodes = { camera: {}, detect: { from: "camera", behaviors: Object.fromEntries(variants) } };
  const runs = await Promise.all(
    [33, 50, 100].map((delay) => plan({ goal: { atMost: { delay } }, nodes }, "--json")),
  );
  const answers = runs.map(({ status, stdout }) => [
    status,
    JSON.parse(stdout).status,
    JSON.parse(stdout).behaviors.detect,
  ]);
  expect(answers).toEqual([
    [3, "infeasible", "n"],
    [0, "optimal", "n"],
    [0, "optimal", "s"],
  ]);
});
