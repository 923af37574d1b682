// Random workflows through random faults on the simulated mesh, held against one process's output.
import { once } from "node:events";
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { inLanes, seeds, sized, sum } from "../measure.mjs";
import { target, whole } from "../report.mjs";

const threads = Array.from(
  { length: availableParallelism() },
  () => new Worker(new URL("../mesh/check-seeds.mjs", import.meta.url)),
);
const checks = await inLanes(threads, seeds(sized(2_000, 10)), async (thread, seed) => {
  thread.postMessage(seed);
  const [check] = await once(thread, "message");
  if (check.problem) console.error(`seed ${seed}: ${check.problem}`);
  return check;
});
const totals = ["workflows", "results", "moves", "edits", "presses", "repeats"].map((name) =>
  sum(checks, (check) => check[name]),
);

export default {
  parts: [
    [
      [
        "Seeds",
        "Workflows",
        "Results compared",
        "Changes of owner",
        "Edits",
        "Presses in rooms",
        "Commands repeated",
      ],
      [checks.length, ...totals].map(whole),
    ],
  ],
  targets: [target("Seeds that fail", checks.filter(({ problem }) => problem).length, { atMost: 0 })],
};
