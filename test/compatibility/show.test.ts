import { cpSync } from "node:fs";
import { join } from "node:path";
import { loadWorkflow, testWorkflow } from "tuttiflow";
import { expect, test } from "vitest";
import { folderWith } from "../support/command.ts";
import { tell as tellPoints } from "./samples/0.2.0/aim/state/story.mjs";
import { tell as tellHeld } from "./samples/0.2.0/held/state/story.mjs";
import { tell as tellReadings } from "./samples/0.2.0/show/state/story.mjs";
import { SAMPLES } from "./samples.ts";

/** By node, what comes of the story's second part. The first `stateless` nodes are left out. */
async function secondPart(
  { sample, input, tell, stateless = 1 },
  { isResumed = false, isToldWhole = false },
) {
  const folder = folderWith();
  cpSync(join(SAMPLES, "0.2.0", sample, "state"), folder, { recursive: true });
  const workflow = await loadWorkflow(join(folder, "flow.yaml"));
  const run = await testWorkflow(workflow, { state: isResumed ? join(folder, "saved") : undefined });
  if (isToldWhole) tell(run, 0);
  tell(run, 1);
  run.input(input).end();
  await run.finished;
  expect(run.events.filter(({ type }) => type === "warning")).toEqual([]);
  const outputsOf = (name) =>
    run.outputs(name).flatMap(({ time, key, value }) => (time > 2_900_000 ? [{ time, key, value }] : []));
  return Object.fromEntries(workflow.nodes.slice(stateless).map(({ name }) => [name, outputsOf(name)]));
}

test.each([
  { sample: "show", input: "reading", tell: tellReadings },
  { sample: "aim", input: "point", tell: tellPoints },
  { sample: "held", input: "reading", tell: tellHeld, stateless: 3 },
])("the nodes of $sample carry on from the state that 0.2.0 saved", async (story) => {
  const [resumed, fresh] = [await secondPart(story, { isResumed: true }), await secondPart(story, {})];
  expect(resumed).toEqual(await secondPart(story, { isToldWhole: true }));
  for (const name of Object.keys(resumed))
    expect(resumed[name], `${name} needs its state`).not.toEqual(fresh[name]);
});
