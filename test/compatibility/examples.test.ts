import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { tutti } from "../support/command.ts";
import { lacksProgram } from "../support/needs.ts";
import { SAMPLES } from "./samples.ts";

const RELEASED = join(SAMPLES, "0.1.0/examples");
const PRESENT = join(SAMPLES, "../../../examples");

// An example that is rewritten has its released files copied among the samples first.
test.for([
  ["smart-room", RELEASED],
  ["robot-log", PRESENT],
  ["python", PRESENT],
])("the released example %s prints the same bytes", async ([name, folder], { skip }) => {
  skip(name === "python" && lacksProgram("python3"));
  const { status, stdout } = await tutti(["run", join(folder, name, "flow.yaml")]);
  expect([status, stdout]).toEqual([0, readFileSync(join(RELEASED, `${name}.jsonl`), "utf8")]);
});

test.each([
  ["a sub-workflow, held values and angles", "sub-workflow"],
  ["a parallel node", "parallel"],
])("a workflow with %s prints the same bytes", async (_, name) => {
  const folder = join(SAMPLES, "0.2.0", name);
  const { stdout } = await tutti(["run", join(folder, "flow.yaml")]);
  expect(stdout).toBe(readFileSync(join(folder, "results.jsonl"), "utf8"));
});
