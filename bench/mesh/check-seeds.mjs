// A thread of the mesh-seeds suite. It checks each seed that it is sent.
import { parentPort } from "node:worker_threads";
import { loadSource } from "../load-source.mjs";

const { checkSeed, checkRoomSeed } = await loadSource(
  "src/simulator/workflow/check-seed.ts",
  "src/simulator/workflow/check-room-seed.ts",
);

parentPort.on("message", async (seed) => {
  const { problems, results, moves, edits, runs } = await checkSeed(seed);
  const room = await checkRoomSeed(seed);
  parentPort.postMessage({
    problem: problems[0] ?? room.problems[0],
    presses: room.presses,
    repeats: room.repeats,
    results,
    moves,
    edits,
    workflows: runs.length,
  });
});
