import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { folderWith } from "../support/command.ts";
import { openFuzzer, supervise } from "./supervise.mjs";

const { names, fuzz, close } = await openFuzzer();
afterAll(close);

test.each(names)("%s neither crashes nor hangs", async (name) => {
  const { accepted, failures } = await fuzz({ name, inputs: 1_000 });
  expect(failures, `Replay one with: npm run fuzz -- ${name} --replay SEED`).toEqual([]);
  // Inputs that were all refused at the door would prove little.
  expect(accepted).toBeGreaterThan(10);
});

test("a seed gives the same input each time", async () => {
  const show = async (from) => (await fuzz({ name: "midi", from, inputs: 1, shows: true })).shown;
  expect(await show(7)).toBe(await show(7));
  expect(await show(7)).not.toBe(await show(8));
});

test.each([
  ["a hang", "for (;;);", /hang/],
  ["a promise that never settles", "await new Promise(() => {});", /status 13/],
  ["a throw outside the call", "setTimeout(() => null.member);", /TypeError/],
])("%s is caught, with its seed", async (_, body, problem) => {
  const script = `import { workerData } from "node:worker_threads"; workerData.progress[0] = 5; ${body}`;
  const { failures } = await supervise(join(folderWith({ "it.mjs": script }), "it.mjs"), {
    hangSeconds: 0.2,
  });
  expect(failures).toEqual([{ seed: 5, problem: expect.stringMatching(problem) }]);
});
