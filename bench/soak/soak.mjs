// Runs the stage and the smart room on four real peers, harms them, and audits what was delivered.
import { appendFileSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual, parseArgs } from "node:util";
import { checkTarget, figure, printTable } from "../measure.mjs";
import { auditReadings, auditResults, readLedger } from "./audit.mjs";
import { growthOf } from "./growth.mjs";
import { startHouse } from "./house-client.mjs";
import { Rig } from "./rig.mjs";

const DEFAULTS = { minutes: 30, seed: 1, width: 320, height: 240, fps: 15, pace: 50, calm: 8 };
const USAGE = `Usage: npm run soak -- [--NAME NUMBER]…
pace is how many times too fast the house lives, and calm is the seconds between faults. Defaults:`;

function readSetting() {
  const options = Object.fromEntries(Object.keys(DEFAULTS).map((name) => [name, { type: "string" }]));
  const given = Object.entries(parseArgs({ options, strict: false }).values);
  if (given.every(([name, text]) => name in DEFAULTS && text !== true && Number(text) > 0))
    return { ...DEFAULTS, ...Object.fromEntries(given.map(([name, text]) => [name, Number(text)])) };
  console.error(USAGE, DEFAULTS);
  process.exit(2);
}

/** Park and Miller's generator. */
function seededRandom(seed) {
  let state = Math.ceil(seed * 7919);
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Every kind of fault comes once in each round, in an order drawn from the seed. */
async function harm(rig, { minutes, calm, folder }) {
  const startMs = Date.now();
  const samples = [];
  const counts = {};
  let round = [];
  while (Date.now() - startMs < minutes * 60_000) {
    if (round.length === 0) round = Object.keys(rig.faults);
    const kind = rig.pick(round);
    round = round.filter((other) => other !== kind);
    const began = new Date().toISOString();
    const told = await rig.faults[kind]();
    await rig.recovery();
    await sleep(calm * 1000);
    const sample = await rig.measure();
    samples.push(sample);
    counts[kind] = (counts[kind] ?? 0) + 1;
    appendFileSync(join(folder, "faults.jsonl"), `${JSON.stringify({ began, kind, told, ...sample })}\n`);
    const elapsed = new Date(Date.now() - startMs).toISOString().slice(11, 19);
    const heaps = `${figure(sample.home.heapMiB)} and ${figure(sample.survivor.heapMiB)} MiB`;
    console.error(`${elapsed} ${kind}: ${told}. Heaps ${heaps}, ${sample.all.children} children`);
  }
  return { samples, counts };
}

function reportDelivery({ folder, outages, setting }, house) {
  const audits = auditResults(setting);
  printTable([
    ["Output", "Due", "Lost", "Repeated", "Wrong", "Out of order", "Median delay, ms", "Longest, ms"],
    ...audits.map(({ output, due, faults, medianMs = "", longestMs = "" }) => {
      return [output, String(due), ...Object.values(faults).map(({ length }) => length), medianMs, longestMs];
    }),
  ]);
  const faults = audits.flatMap(({ output, faults }) =>
    Object.entries(faults).flatMap(([kind, names]) => names.map((name) => `${output} ${kind} ${name}\n`)),
  );
  appendFileSync(join(folder, "wrong.txt"), faults.join(""));
  const fewest = Math.min(
    ...audits.filter(({ output }) => !output.endsWith(".unmatched")).map(({ due }) => due),
  );
  checkTarget("results due from the quietest output", fewest, { atLeast: 1 });
  checkTarget("results lost, repeated, wrong or out of order", faults.length, { atMost: 0 });
  const { missed, lost, repeated } = auditReadings(folder, house.sentAtMs, outages);
  console.log(`${missed} of ${house.sentAtMs.length} readings were published while mqtt-in was cut off.`);
  checkTarget("share of the readings that this excuses", missed / house.sentAtMs.length, { atMost: 0.2 });
  checkTarget("other readings lost or repeated", lost + repeated, { atMost: 0 });
  const lastChanges = new Map(readLedger(folder, "changes").map(({ key, value }) => [key, value]));
  const stale = [...lastChanges].filter(([room, value]) => !isDeepStrictEqual(house.orders.get(room), value));
  checkTarget("rooms left without their last order", stale.length, { atMost: 0 });
}

function reportGrowth(samples) {
  const growth = growthOf(samples);
  printTable([
    ["Process", "Figure", "Early", "Late", "May gain"],
    ...growth.map(({ who, what, early, late, slack }) => [who, what, early, late, slack]),
  ]);
  checkTarget("figures that grew", growth.filter(({ isFlat }) => !isFlat).length, { atMost: 0 });
}

const given = readSetting();
const setting = { ...given, folder: mkdtempSync(join(tmpdir(), "tutti-soak-")) };
process.on("exit", (status) => {
  if (status) console.log(`The logs, and each wrong result, are in ${setting.folder}.`);
  else rmSync(setting.folder, { recursive: true });
});
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}, ${JSON.stringify(setting)}`);

const startMs = Date.now();
const rig = new Rig(setting, seededRandom(setting.seed));
await rig.start();
const house = startHouse(rig.broker.url, setting.pace, seededRandom(setting.seed + 1));
await rig.withOutage(() => {});
const { samples, counts } = await harm(rig, setting);
const processorSeconds = [...rig.processorSeconds.values()].reduce((sum, seconds) => sum + seconds);
const cores = (1000 * processorSeconds) / (Date.now() - startMs);
house.fallSilent();
await sleep(2_000);
await rig.stop();
await house.close();

console.log(`\nFaults: ${JSON.stringify(counts)}. The peers used ${figure(cores)} cores in all.\n`);
checkTarget("kinds of fault", Object.keys(counts).length, { atLeast: Object.keys(rig.faults).length });
checkTarget("nodes whose peer came to harm", rig.nodesHarmed, { atLeast: samples.length });
reportDelivery(rig, house);
reportGrowth(samples);
const surprises = [rig, ...rig.peers, rig.broker].flatMap((service) => service.surprises);
for (const surprise of surprises) console.log(surprise);
checkTarget("crashes, stray errors, reported losses and failed commands", surprises.length, { atMost: 0 });
await sleep(2_000);
checkTarget("child processes left behind", await rig.countDescendants(), { atMost: 0 });
