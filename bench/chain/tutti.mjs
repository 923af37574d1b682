import { buildWorkflow, startWorkflow } from "../../dist/index.js";

export async function start(steps, sink) {
  const nodes = { step0: { use: "input", with: { live: false } } };
  for (const [index, use] of steps.entries()) nodes[`step${index + 1}`] = { use, from: `step${index}` };
  const run = await startWorkflow(await buildWorkflow({ nodes }));
  run.subscribe(`step${steps.length}`, sink);
  const input = run.input("step0");
  let time = 0;
  return (value) => input.push(value, time++);
}
