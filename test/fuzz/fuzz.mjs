import { parseArgs } from "node:util";
import { openFuzzer } from "./supervise.mjs";

const USAGE = `Usage: npm run fuzz -- [TARGET…] [--inputs 1000000] [--from SEED] [--seconds N] [--replay SEED]`;
const OPTIONS = ["inputs", "from", "seconds", "replay"];

const options = Object.fromEntries(OPTIONS.map((name) => [name, { type: "string" }]));
const { values, positionals } = parseArgs({ options, strict: false });
const given = Object.fromEntries(Object.entries(values).map(([name, text]) => [name, Number(String(text))]));
const { inputs = 1_000_000, replay, from = replay, seconds } = given;
const { names, fuzz, close } = await openFuzzer();
process.on("exit", close).on("SIGINT", () => process.exit(130));

const isUnderstood =
  positionals.every((name) => names.includes(name)) &&
  Object.entries(given).every(([name, number]) => OPTIONS.includes(name) && number >= 1);
if (!isUnderstood) {
  console.error(`${USAGE}\nTargets: ${names.join(", ")}`);
  process.exit(2);
}

for (const name of positionals.length > 0 ? positionals : names) {
  const shows = replay !== undefined;
  const { tried, accepted, next, failures, shown } = await fuzz({ name, from, inputs, seconds, shows });
  if (shown) console.log(shown);
  // Failures that begin with the same words are most likely one fault.
  const kindOf = ({ problem }) => problem.replace(/[\d.-]+/g, "").slice(0, 50);
  const kinds = new Map(failures.toReversed().map((failure) => [kindOf(failure), failure]));
  for (const { seed, problem } of kinds.values())
    console.log(`FAILED: npm run fuzz -- ${name} --replay ${seed}\n${problem}`);
  console.log(
    `${name}: ${tried} inputs, ${accepted} accepted, ${failures.length} failed. Next seed: ${next}`,
  );
  if (failures.length > 0) process.exitCode = 1;
}
