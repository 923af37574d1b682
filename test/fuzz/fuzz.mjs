import { parseArgs } from "node:util";
import { openFuzzer } from "./supervise.mjs";

const USAGE = `Usage: npm run fuzz -- [TARGET…] [--inputs 1000000] [--from SEED] [--seconds N] [--jobs 1] [--replay SEED]`;
const OPTIONS = ["inputs", "from", "seconds", "jobs", "replay"];

const options = Object.fromEntries(OPTIONS.map((name) => [name, { type: "string" }]));
const { values, positionals } = parseArgs({ options, strict: false });
const given = Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(String(text))]));
const { inputs = 1_000_000, replay, from = replay, seconds, jobs = 1 } = given;
const { names, fuzz, close } = await openFuzzer();
process.on("exit", close).on("SIGINT", () => process.exit(130));

const isUnderstood =
  positionals.every((name) => names.includes(name)) &&
  Object.entries(given).every(([name, number]) => OPTIONS.includes(name) && number >= 1);
if (!isUnderstood) {
  console.error(`${USAGE}\nTargets: ${names.join(", ")}`);
  process.exit(2);
}

async function runTarget(name) {
  const startMs = performance.now();
  const shows = replay !== undefined;
  const { tried, accepted, next, failures, shown } = await fuzz({ name, from, inputs, seconds, jobs, shows });
  const took = Math.round((performance.now() - startMs) / 1_000);
  if (shown) console.log(shown);
  // Failures that begin with the same words are most likely one fault.
  const kindOf = ({ problem }) => problem.replace(/[\d.-]+/g, "").slice(0, 50);
  const kinds = new Map(failures.toReversed().map((failure) => [kindOf(failure), failure]));
  for (const { seed, problem } of kinds.values())
    console.log(`FAILED: npm run fuzz -- ${name} --replay ${seed}\n${problem}`);
  console.log(
    `${name}: ${tried} inputs, ${accepted} accepted, ${failures.length} failed, in ${took} s. Next seed: ${next}`,
  );
  if (failures.length > 0) process.exitCode = 1;
}

const waiting = positionals.length > 0 ? positionals : [...names];
await Promise.all(
  Array.from({ length: jobs }, async () => {
    while (waiting.length > 0) await runTarget(waiting.shift());
  }),
);
