// A whole `tutti run` of one node, beside Node on an empty file.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { inTurns, timed } from "../measure.mjs";
import { TUTTI } from "../programs.mjs";
import { ratio } from "../report.mjs";

const ROUNDS = 51;

writeFileSync("empty.mjs", "");
writeFileSync("flow.yaml", "nodes:\n  tick: { use: timer, with: { count: 1 } }\n");
// Reading extra certificates would add the same to both, and flatter the ratio.
const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
const msFor = (...args) => timed(() => execFileSync(process.execPath, args, { env, stdio: "pipe" })).ms;

const { bare, tutti } = await inTurns(
  { bare: () => msFor("empty.mjs"), tutti: () => msFor(TUTTI, "run") },
  ROUNDS,
);

export default {
  parts: [
    [
      ["Start to exit", "Median, ms"],
      ["A one-node run", tutti],
      ["Bare Node", bare],
    ],
  ],
  targets: [ratio("Time against bare Node", tutti / bare, { atMost: 3 })],
};
