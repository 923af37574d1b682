import { chmodSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, jsonLines, startTutti, tutti } from "./support/command.ts";
import { end, eventually } from "./support/mesh.ts";

const NODES = {
  tick: { use: "timer", with: { every: "50ms" } },
  said: { use: "map", from: "tick", with: { expression: '{ n: value, hPa: 101325.5, word: "1" }' } },
  broken: { use: "./broken.js", from: "tick" },
};

/** Runs are found through the folder for temporary files, so each test has its own. */
function machine() {
  const cwd = folderWith({
    "flow.yaml": { nodes: NODES },
    "other.yaml": { nodes: { tick: NODES.tick } },
    "broken.js": "export default () => { throw new Error('no'); };",
  });
  const options = { cwd, env: { TMPDIR: cwd } };
  const folder = join(cwd, `tutti-runs-${process.getuid()}`);
  const run = async (flow) => {
    const started = startTutti(["run", flow], options);
    await eventually(() => expect(readdirSync(folder)).toContain(`tutti-watch-${started.child.pid}`));
    return started;
  };
  return { options, folder, run, watch: (...args) => tutti(["watch", ...args], options) };
}

test("prints a running node's values, rate and troubles, and ends with the run", async () => {
  const { options, folder, run, watch } = machine();
  const flow = await run("flow.yaml");
  const [said, broken] = ["said", "broken"].map((node) => startTutti(["watch", node], options));
  await said.waitFor("stdout", /^\d\d:\d\d:\d\d\.\d +\d+\.\d\/s {2}\{n: \d+, hPa: 101325\.5, word: "1"\}$/m);
  await broken.waitFor("stderr", /broken: failing/);
  const { status, stdout } = await watch("said", "--json", "--count", "3");
  expect(status).toBe(0);
  expect(jsonLines(stdout)).toMatchObject(
    Array(3).fill({ time: expect.any(Number), value: { hPa: 101325.5 } }),
  );

  // A watcher that stalls or dies is nothing to the run.
  await end(broken, "SIGKILL");
  said.child.kill("SIGSTOP");
  expect((await end(flow)).status).toBe(0);
  said.child.kill("SIGCONT");
  expect(await said.exited).toMatchObject({ status: 0, stderr: expect.stringContaining("flow has ended.") });
  expect(readdirSync(folder)).toEqual([]);
});

test("says which node, port or run is meant, and clears away what a killed run left", async () => {
  const { folder, run, watch } = machine();
  const runs = await Promise.all(["flow.yaml", "other.yaml"].map(run));
  const refused = (words) => ({ status: 2, stderr: expect.stringContaining(words) });
  expect(
    await Promise.all([
      watch("sayd"),
      watch("said.left"),
      watch("tick"),
      watch("tick", "--workflow", "other", "--count", "1"),
    ]),
  ).toMatchObject([
    refused('"said"'),
    refused('has no port "left"'),
    refused("Several workflows"),
    { status: 0 },
  ]);
  await Promise.all(runs.map((each) => end(each, "SIGKILL")));
  expect(await watch("tick")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("No workflow of yours runs"),
  });
  expect(readdirSync(folder)).toEqual([]);
});

test("a run offers nothing through a folder that others may enter", async () => {
  const { options, folder } = machine();
  mkdirSync(folder);
  chmodSync(folder, 0o777);
  const flow = startTutti(["run", "other.yaml"], options);
  await flow.waitFor("stderr", /"tutti watch" cannot reach this run: .* only you can enter/);
  expect(readdirSync(folder)).toEqual([]);
  expect((await end(flow)).status).toBe(0);
});
