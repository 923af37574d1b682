// Says what the elder's main heap was made of in each snapshot of a soak.
// Usage: node bench/soak/snapshots.mjs FOLDER
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { reportMarkdown } from "../report.mjs";
import { growthOf } from "./growth.mjs";

const OWN = "Objects, text and closures, MiB";
const CODE = "Compiled code, MiB";
const NOTES = "V8's other records, MiB";
/** By V8's type of node. Buffers and Node's own C++ objects are not on the heap. */
const KIND = { code: CODE, hidden: NOTES, "object shape": NOTES, native: null, synthetic: null };

function sizesIn(file) {
  const { snapshot, nodes } = JSON.parse(readFileSync(file, "utf8"));
  const {
    node_fields: fields,
    node_types: [types],
  } = snapshot.meta;
  const [typeAt, sizeAt] = [fields.indexOf("type"), fields.indexOf("self_size")];
  const sizes = { [OWN]: 0, [CODE]: 0, [NOTES]: 0 };
  for (let at = 0; at < nodes.length; at += fields.length) {
    const { [types[nodes[at + typeAt]]]: kind = OWN } = KIND;
    if (kind) sizes[kind] += nodes[at + sizeAt] / 2 ** 20;
  }
  return sizes;
}

const [folder = "."] = process.argv.slice(2);
const rounds = readdirSync(folder)
  .flatMap((name) => /^round-(\d+)-0\.heapsnapshot$/.exec(name)?.[1] ?? [])
  .sort((a, b) => a - b);
if (rounds.length < 2) {
  console.error(`${folder} has fewer than two snapshots. Name the folder of a soak that had --snapshots.`);
  process.exit(2);
}
const growth = growthOf(rounds.map((round) => sizesIn(join(folder, `round-${round}-0.heapsnapshot`))));
const rows = growth.map(({ what, first, second }) => [
  what,
  ...[first, second, second - first].map((size) => size.toFixed(2)),
]);
const head = [`In ${rounds.length} snapshots`, "First half", "Second half", "Gain"];
console.log(reportMarkdown({ parts: [[head, ...rows]], targets: [] }));
