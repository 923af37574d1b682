import { expect, test } from "vitest";
import { buildWorkflow } from "../load-workflow.ts";
import { fingerprintOf as stateFingerprintOf } from "../state/state-file.ts";
import { fingerprintOf } from "./applied-profile.ts";

const number = { type: "number", default: 1, summary: "A number." };
const OPERATOR = {
  params: { file: { type: "path", summary: "A file." }, size: number, step: number },
  behaviors: { fine: { with: { step: 1 } }, coarse: { with: { step: 2 } } },
  process: (value) => value,
};

async function fingerprints({ folder = "/show", ...node } = {}) {
  const b = { use: OPERATOR, from: "a", with: { file: "model", size: 3 }, ...node };
  const workflow = await buildWorkflow({ nodes: { a: { use: "timer" }, b } }, { folder });
  return [fingerprintOf, stateFingerprintOf].map((hash) => hash(workflow, workflow.nodes[1]));
}

test.each([
  [
    "a parameter that a later release adds",
    { use: { ...OPERATOR, params: { added: number, ...OPERATOR.params } } },
  ],
  [
    "a behavior that it adds",
    { use: { ...OPERATOR, behaviors: { first: { with: { step: 3 } }, ...OPERATOR.behaviors } } },
  ],
  ["a move of the folder", { folder: "/tour/show" }],
  ["another order of parameters", { with: { size: 3, file: "model" } }],
])("profiles and state outlast %s", async (_, change) => {
  expect(await fingerprints(change)).toEqual(await fingerprints());
});

test.each([
  ["a number", { file: "model", size: 4 }],
  ["a file", { file: "other", size: 3 }],
])("neither outlasts a change of %s", async (_, params) => {
  const [before, after] = [await fingerprints(), await fingerprints({ with: params })];
  expect(after.filter((hash) => before.includes(hash))).toEqual([]);
});

test("a profile does not outlast a change in a behavior that the node writes", async () => {
  const withStep = async (step) => (await fingerprints({ behaviors: { a: {}, b: { with: { step } } } }))[0];
  expect(await withStep(2)).not.toBe(await withStep(3));
});
