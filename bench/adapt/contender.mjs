// Runs one policy through some phases, in a process that has one core, and prints what it saw as JSON.
import { setTimeout as sleep } from "node:timers/promises";
import { startWorkflow } from "../../dist/index.js";
import { startRival } from "../rival.mjs";
import { CALM, inWorld, loadStage, pinned } from "./stage.mjs";

const WARM_UP_MS = 2_000;
const { plan, newestOnly, phases, warmUpMs = WARM_UP_MS } = JSON.parse(process.argv[2]);

const world = { ...CALM };
const [results, plans] = [[], []];
let startedAt = Infinity;
const elapsed = () => (performance.now() - startedAt) / 1_000;

let workflow = inWorld(await loadStage(), world, ({ delay, precision }) =>
  results.push({ at: elapsed() - delay / 1_000, delay, precision }),
);
if (plan) workflow = pinned(workflow, plan);
if (newestOnly) {
  const keepsOne = (node) => ({ ...node, queue: { ...node.queue, size: 1, overflow: "drop-oldest" } });
  workflow = { ...workflow, nodes: workflow.nodes.map(keepsOne) };
}
const frameStepOf = (behaviors) =>
  workflow.nodes.find(({ name }) => name === "camera").behaviors.find(({ name }) => name === behaviors.camera)
    .params.frameStep;
const onEvent = ({ type, behaviors }) => {
  if (type === "plan") plans.push({ at: Math.max(0, elapsed()), frameStep: frameStepOf(behaviors) });
};

const rival = await startRival();
const run = await startWorkflow(workflow, { adapt: !plan, onEvent });
await sleep(warmUpMs);
startedAt = performance.now();
let end = 0;
for (const { seconds, ...conditions } of phases) {
  Object.assign(world, CALM, conditions);
  rival.send(world.competing);
  end += seconds;
  await sleep(1_000 * (end - elapsed()));
}
await run.stop();
rival.disconnect();
console.log(JSON.stringify({ results: results.filter(({ at }) => at >= 0 && at < end), plans }));
