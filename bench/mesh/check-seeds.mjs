// A thread of the mesh-seeds suite. It checks each seed that it is sent.
import { parentPort } from "node:worker_threads";
import { loadSource } from "../load-source.mjs";

const { checkSeed } = await loadSource("src/simulator/workflow/check-seed.ts");

parentPort.on("message", async (seed) => {
  const { problems, results, moves, edits, runs } = await checkSeed(seed);
  parentPort.postMessage({ problem: problems[0], results, moves, edits, workflows: runs.length });
});
