// How well a profile predicts the stage example's median delay, in runs that it has not seen.
import { readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { loadWorkflow, startWorkflow } from "../../dist/index.js";
import { CALM, FLOW, inWorld, planAt } from "../adapt/stage.mjs";
import { median, sized } from "../measure.mjs";
import { output, TUTTI } from "../programs.mjs";
import { target } from "../report.mjs";

const tutti = (...args) => JSON.parse(output(process.execPath, TUTTI, ...args, "--json"));

const flow = "flow.yaml";
const text = readFileSync(FLOW, "utf8");
writeFileSync(flow, text);
tutti("profile", flow);

const stage = await loadWorkflow(flow);
const plans = {
  best: planAt(stage, 0),
  // No trial of the profile runs this one.
  middle: { ...planAt(stage, 0), color: "coarse", shape: "medium", sound: "medium" },
  cheapest: planAt(stage, -1),
};
const rows = [];
for (const [name, plan] of Object.entries(plans)) {
  const pin = (written, [node, behavior]) => written.replace(`\n  ${node}:\n`, `$&    pin: ${behavior}\n`);
  writeFileSync(flow, Object.entries(plan).reduce(pin, text));
  const { expectedDelayMs } = tutti("plan", flow);
  const delays = [];
  const workflow = inWorld(await loadWorkflow(flow), CALM, ({ delay }) => void delays.push(delay));
  const run = await startWorkflow(workflow, { adapt: false });
  await sleep(sized(6_000, 1_000));
  await run.stop();
  const measured = median(delays.slice(delays.length >> 2));
  rows.push([name, expectedDelayMs, measured, 100 * (expectedDelayMs / measured - 1)]);
}

export default {
  parts: [[["Plan", "Predicted, ms", "Measured, ms", "Error, %"], ...rows]],
  targets: [target("Largest error", Math.max(...rows.map((row) => Math.abs(row[3]))), { atMost: 20 }, "%")],
};
