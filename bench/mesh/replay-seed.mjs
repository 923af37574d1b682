// Tells the story of one seed of the mesh-seeds suite: node bench/mesh/replay-seed.mjs SEED.
import { loadSource } from "../load-source.mjs";

function describeNode({ name, use, inputs, fusion, key, routing, where }) {
  const from = inputs.map(({ node, port, feedback }) => `${node}.${port}${feedback ? " (feedback)" : ""}`);
  const traits = [
    use,
    where && `on ${where}`,
    fusion?.match,
    key && `key ${key}`,
    routing.scheme !== "pinned" && routing.scheme,
  ];
  return `  ${name}: ${traits.filter(Boolean).join(", ")}${from.length > 0 ? ` from ${from.join(", ")}` : ""}`;
}

if (!/^\d+$/.test(process.argv[2])) {
  console.error("Give a seed: node bench/mesh/replay-seed.mjs 17");
  process.exit(2);
}
const { checkSeed, checkRoomSeed } = await loadSource(
  "src/simulator/workflow/check-seed.ts",
  "src/simulator/workflow/check-room-seed.ts",
);
const { problems, runs, transcript } = await checkSeed(Number(process.argv[2]));
for (const { workflow, theme } of runs)
  console.log([`${workflow.name}: ${theme}`, ...workflow.nodes.map(describeNode)].join("\n"));
console.log(transcript.join("\n"));
console.log(problems.length > 0 ? problems.join("\n") : "The output equals one process's.");
const room = await checkRoomSeed(Number(process.argv[2]));
console.log(
  [
    "",
    "The room:",
    ...room.transcript,
    ...(room.problems.length > 0 ? room.problems : ["No press was lost."]),
  ].join("\n"),
);
if (problems.length + room.problems.length > 0) process.exitCode = 1;
