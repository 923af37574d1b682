// Random workflows through random faults on the simulated mesh, held against one process's output.
// `node bench/suites/mesh-seeds.mjs FIRST [LAST]` runs those seeds only, and tells the story of a single one.
import { checkTarget, printTable } from "../measure.mjs";
import { loadSource } from "../mesh/load-source.mjs";

const { checkSeed } = await loadSource("simulator/workflow/check-seed.ts");
const [first = 1, last = process.argv.length > 2 ? first : 2_000] = process.argv.slice(2).map(Number);

function describeNode({ name, use, inputs, fusion, key, routing }) {
  const from = inputs.map(({ node, port, feedback }) => `${node}.${port}${feedback ? " (feedback)" : ""}`);
  const traits = [use, fusion?.match, key && `key ${key}`, routing.scheme !== "pinned" && routing.scheme];
  return `  ${name}: ${traits.filter(Boolean).join(", ")}${from.length > 0 ? ` from ${from.join(", ")}` : ""}`;
}

const totals = { workflows: 0, results: 0, moves: 0, failed: 0 };
for (let seed = first; seed <= last; seed++) {
  const { problems, results, moves, workflows, transcript } = await checkSeed(seed);
  if (first === last) {
    for (const { name, nodes } of workflows) console.log([name, ...nodes.map(describeNode)].join("\n"));
    console.log(transcript.join("\n"));
  }
  for (const problem of first === last ? problems : problems.slice(0, 1))
    console.log(`seed ${seed}: ${problem}`);
  totals.workflows += workflows.length;
  totals.results += results;
  totals.moves += moves;
  if (problems.length > 0) totals.failed++;
}

const exact = (count) => count.toLocaleString("en");
printTable([
  ["Seeds", "Workflows", "Results compared", "Changes of owner"],
  [last - first + 1, totals.workflows, totals.results, totals.moves].map(exact),
]);
checkTarget("seeds whose output differs from one process's", totals.failed, { atMost: 0 });
