import { expect, test } from "vitest";
import { SECOND } from "../../core/time.ts";
import { VirtualClock } from "../../core/virtual-clock.ts";
import { checkWorkflow } from "../../workflow/check.ts";
import { RunController } from "../run/run-controller.ts";
import { iterateResults } from "./results.ts";

test("a recording's times stay as they are when the wall clock has been set", async () => {
  const clock = Object.assign(new VirtualClock(), { wallOffset: () => 5 * SECOND });
  const log = { role: "sensor", read: () => [{ times: [0, SECOND], values: [1, 2] }] };
  const workflow = checkWorkflow({ nodes: { log: { use: log } } }, { findOperator: () => "elsewhere" });
  const options = { clock, mode: "recorded", report: () => {} };
  const run = new RunController({ serial: 1, workflow, behaviors: {} }, options);
  await run.start();
  const results = iterateResults(run, "log");
  clock.advanceTo(10 * SECOND);
  const times = [];
  for await (const { time } of results) times.push(time);
  expect(times).toEqual([0, SECOND]);
});
