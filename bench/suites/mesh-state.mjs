// A node with very many keys: what its checkpoints and saves cost, and how it comes through a failover.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { sized } from "../measure.mjs";
import { movesIn, operator, ownerOf, start, startPeer, startRun, until } from "../mesh/processes.mjs";
import { cpuMsOf, TUTTI } from "../programs.mjs";
import { ratio, target, whole } from "../report.mjs";

const [FEW, MANY] = [sized(20_000, 2_000), sized(200_000, 20_000)];
const SPAN_MS = sized(8_000, 1_000);

/** Each worker also has a light branch of its own, whose stalls are timed. */
function nodesFor(keys) {
  const beats = ["w0", "w1"].map((where) => [
    where,
    { use: "map", from: "tick", with: { expression: `"${where}"` }, where },
  ]);
  return {
    source: { use: operator("many-keys"), with: { keys, warmUp: MANY }, key: "id" },
    tally: { use: "count", from: "source", where: "worker" },
    check: { use: operator("check-counts"), from: "tally", with: { keys }, where: "home" },
    tick: { use: "timer", with: { every: "10ms" } },
    ...Object.fromEntries(beats),
    out: { use: "log-out", from: ["check", "w0", "w1"] },
  };
}

function longestGap(results) {
  return Math.max(...results.slice(1).map(({ seenAtMs }, index) => seenAtMs - results[index].seenAtMs));
}

const summaries = ({ results }) => results.filter(({ value }) => value.seen);

/** Watches a run for a while, once it has all its keys. All runs are equally warm. `worker` holds the keys. */
async function steady(run, worker) {
  await until("all keys", () => summaries(run).at(-1)?.value.seen > MANY + 4_000, 50);
  const [from, cpuMs, seen] = [run.results.length, cpuMsOf(worker()), summaries(run).at(-1).value.seen];
  await sleep(SPAN_MS);
  const stalls = ["w0", "w1"].map((beat) =>
    longestGap(run.results.slice(from).filter(({ value }) => value === beat)),
  );
  return {
    stallMs: Math.max(...stalls),
    microseconds: (1_000 * (cpuMsOf(worker()) - cpuMs)) / (summaries(run).at(-1).value.seen - seen),
  };
}

async function inMesh(keys) {
  const workers = [await startPeer("w0", undefined, "--tag", "worker")];
  workers.push(await startPeer("w1", workers[0], "--tag", "worker"));
  const run = await startRun(nodesFor(keys), workers[0], "--tag", "home");
  const figures = await steady(run, () => ownerOf("tally", workers));
  const moves = movesIn(run).length;
  const from = summaries(run).length - 1;
  ownerOf("tally", workers).child.kill("SIGKILL");
  const seenBefore = summaries(run).at(-1).value.seen;
  await until("the failover", () => summaries(run).at(-1).value.seen > seenBefore + 16_000, 50);
  const losses = run.events.filter(
    ({ node, message }) => /^(tally|check)$/.test(node) && /^Lost|afresh/.test(message),
  );
  for (const { child } of [run, ...workers]) child.kill("SIGKILL");
  return {
    ...figures,
    moves,
    pauseMs: longestGap(summaries(run).slice(from)),
    wrong: summaries(run).at(-1).value.wrong + losses.length,
  };
}

async function alone(keys) {
  writeFileSync("alone.json", JSON.stringify({ nodes: nodesFor(keys) }));
  const run = start(process.execPath, [TUTTI, "run", "alone.json", "--json", "--state", `state-${keys}`]);
  const figures = await steady(run, () => run);
  run.child.kill("SIGKILL");
  return figures;
}

const [meshFew, mesh, aloneFew, local] = [
  await inMesh(FEW),
  await inMesh(MANY),
  await alone(FEW),
  await alone(MANY),
];
const row = (where, keys, { stallMs, microseconds, pauseMs }) => [
  where,
  whole(keys),
  stallMs,
  microseconds,
  pauseMs,
];

export default {
  parts: [
    [
      [
        "Where",
        "Keys",
        "Longest stall of another branch, ms",
        "Processor time for an object, µs",
        "Pause at a kill, ms",
      ],
      row("A mesh", FEW, meshFew),
      row("A mesh", MANY, mesh),
      row("One machine, with `--state`", FEW, aloneFew),
      row("One machine, with `--state`", MANY, local),
    ],
  ],
  targets: [
    target("Moves on a healthy mesh", meshFew.moves + mesh.moves, { atMost: 0 }),
    target("Longest stall in a mesh", Math.max(meshFew.stallMs, mesh.stallMs), { atMost: 100 }, " ms"),
    target("Pause at a failover", Math.max(meshFew.pauseMs, mesh.pauseMs), { atMost: 3_000 }, " ms"),
    target("Counts lost or wrong", meshFew.wrong + mesh.wrong, { atMost: 0 }),
    target("Longest stall with `--state`", Math.max(aloneFew.stallMs, local.stallMs), { atMost: 100 }, " ms"),
    ratio("Cost of an object at ten times the keys, in a mesh", mesh.microseconds / meshFew.microseconds, {
      atMost: 1,
    }),
    ratio("The same with `--state`", local.microseconds / aloneFew.microseconds, { atMost: 1 }),
  ],
};
