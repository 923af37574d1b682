import { expect, test } from "vitest";
import { checkWorkflow } from "./check.ts";
import { applyOrder } from "./orders.ts";

test("a new setting changes the rules that follow from it, and not those that the file gives", () => {
  const camera = {
    role: "sensor",
    read: () => [],
    params: { fps: { type: "number", default: 30, adjustable: true } },
    rules: ({ fps }) => ({ frequency: fps, size: 10 * fps }),
  };
  const nodes = { camera: { use: camera, behaviors: { usual: { size: 64 } } } };
  const workflow = checkWorkflow({ nodes }, { findOperator: () => "elsewhere" });
  const [changed] = applyOrder(workflow, { set: { "camera.fps": 60 } }).nodes;
  expect(changed.behaviors[0].rules).toEqual({ frequency: 60, size: 64 });
});
