import { expect, test } from "vitest";
import { BUILT_INS } from "../connectors/built-ins.ts";
import { checkWorkflow, findAmong } from "./check.ts";

test.each([
  ["shapes", {}, true],
  ["resize", { with: { width: 64 } }, true],
  ["shapes", { thread: "main" }, undefined],
  ["motion", {}, undefined],
  ["map", { with: { expression: "1" } }, undefined],
])("whether a plan may give %s %j a worker", (use, written, expected) => {
  const nodes = { camera: { use: "stage-camera" }, filter: { use, from: "camera", ...written } };
  const workflow = checkWorkflow({ nodes }, { findOperator: (name) => findAmong(BUILT_INS, name) });
  expect(workflow.nodes[1].mayUseWorker).toBe(expected);
});
