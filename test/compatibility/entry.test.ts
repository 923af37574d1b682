import { buildWorkflow, MistakeError, startWorkflow, testWorkflow } from "tuttiflow";
import { expect, test } from "vitest";

const definition = { name: "w", nodes: { tick: { use: "timer", with: { count: 1, live: false } } } };

test.each([
  ["a definition", () => definition],
  ["a path", () => "flow.yaml"],
  ["a promise", () => buildWorkflow(definition)],
  ["nothing", () => undefined],
])("%s in place of a workflow is a mistake that says what to do", async (_, make) => {
  for (const start of [startWorkflow, testWorkflow]) {
    const error = await start(make()).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(MistakeError);
    expect(error.message).toContain("await buildWorkflow");
  }
});

test("options that only the command may give are not taken from a program", async () => {
  const run = await startWorkflow(await buildWorkflow(definition), { signal: AbortSignal.abort() });
  expect((await run.finished).nodes.tick.emitted).toBe(1);
});
