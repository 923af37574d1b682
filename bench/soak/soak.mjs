// Runs a whole show on three real peers, harms them, and audits what was delivered and what they hold.
import { appendFileSync, existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { loadSource } from "../load-source.mjs";
import { sum } from "../measure.mjs";
import { figure, reportMarkdown } from "../report.mjs";
import { Rig } from "./rig.mjs";
import { Rounds } from "./rounds.mjs";
import { verdictOn } from "./verdict.mjs";

const SHARED_MODEL = join(import.meta.dirname, "../../../shared/data/models/FastestDet.onnx");
const NUMBERS = { minutes: 60, seed: 1, fps: 3, calm: 3, snapshots: Infinity };
const PATHS = {
  video: "/usr/share/doc/opencv-doc/examples/data/vtest.avi",
  model: existsSync(SHARED_MODEL) ? SHARED_MODEL : undefined,
};
const USAGE = `Usage: npm run soak -- [--minutes 60] [--seed 1] [--fps 3] [--calm SECONDS] [--snapshots ROUNDS] [--video FILE] [--model FILE]`;

function readSetting() {
  const setting = { ...NUMBERS, ...PATHS };
  const options = Object.fromEntries(Object.keys(setting).map((name) => [name, { type: "string" }]));
  for (const [name, text] of Object.entries(parseArgs({ options, strict: false }).values)) {
    if (text !== true && name in PATHS) setting[name] = resolve(text);
    else if (text !== true && name in NUMBERS && Number(text) > 0) setting[name] = Number(text);
    else {
      console.error(USAGE);
      process.exit(2);
    }
  }
  return { ...setting, folder: mkdtempSync(join(tmpdir(), "tutti-soak-")) };
}

function describe({ fault, who, reading }) {
  if (!fault) {
    const heaps = [reading["heap, MiB"], reading["workers' heaps, MiB"]].map((heap) => heap.toFixed(2));
    return who === "elder" ? `the elder's heap is ${heaps[0]} MiB, and its workers' ${heaps[1]}` : undefined;
  }
  const { kind, peer, harmed, breaches } = fault;
  const outcome = breaches.length > 0 ? `BREACH: ${breaches.join("; ")}` : "held";
  return `${kind}${peer ? ` ${peer}, with ${harmed.length} nodes` : ""}: ${outcome}`;
}

const setting = readSetting();
const { folder, seed } = setting;
const startMs = Date.now();
const machine = `Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}`;
console.log(`${machine}. The logs and figures go to ${folder}.`);

function tell(event) {
  appendFileSync(join(folder, "events.jsonl"), `${JSON.stringify(event)}\n`);
  const words = describe(event);
  if (words) console.log(`${new Date(Date.now() - startMs).toISOString().slice(11, 19)} ${words}`);
}

const { seededRandom } = await loadSource("src/core/random.ts");
let streams = 0;
const newRandom = () => seededRandom(100 * seed + streams++);
const rig = new Rig(setting, newRandom());
await rig.start(newRandom);
const rounds = new Rounds(rig, tell);
try {
  await rounds.run();
  await rig.stop();
} catch (error) {
  // The figures up to here still say something.
  rig.surprises.push(`The soak could not go on: ${error.message}`);
  writeFileSync(join(folder, "status.json"), JSON.stringify(rig.nodes, null, 2));
  for (const { child } of [...rig.peers, rig.broker]) child?.removeAllListeners("exit").kill("SIGKILL");
}
const seconds = (Date.now() - startMs) / 1_000;
await sleep(2_000);

const surprises = [rig, ...rig.peers, rig.broker].flatMap((service) => service.surprises);
const verdict = verdictOn(rig, rounds, { surprises, orphans: await rig.countDescendants() });
const cores = sum([...rounds.processorSeconds.values()]) / seconds;
verdict.parts.unshift(
  `${figure(seconds / 60)} minutes with seed ${seed}, on ${machine}. The peers used at least ${figure(cores, 2)} of a core in all.`,
);
const report = reportMarkdown(verdict);
writeFileSync(join(folder, "report.md"), `${report}\n`);
for (const name of ["dist", "node_modules"]) rmSync(join(folder, name), { recursive: true });
const hasPassed = verdict.targets.every(({ isMet }) => isMet);
console.log(
  [
    "",
    report,
    "",
    ...surprises,
    `${hasPassed ? "PASSED" : "FAILED"}. See ${join(folder, "report.md")}.`,
  ].join("\n"),
);
process.exit(hasPassed ? 0 : 1);
