// How long output pauses when the peer that holds a stateful node is killed or frozen, with default settings.
import { setTimeout as sleep } from "node:timers/promises";
import { checkTarget, median, printTable } from "../measure.mjs";
import { movesIn, operator, startPeer, startRun, until } from "../mesh/processes.mjs";

const FAULTS = Number(process.env.FAULTS ?? 50);
const WORKERS = 3;

const workers = [await startPeer("worker")];
while (workers.length < WORKERS) workers.push(await startPeer("worker", workers[0]));
const run = await startRun(
  {
    tick: { use: "timer", with: { every: "10ms" } },
    tally: { use: operator("tally"), from: "tick", where: "worker" },
    out: { use: "log-out", from: "tally" },
  },
  workers[0],
);
const { results } = run;
await until("output", () => results.length > 100);

const pauses = { SIGKILL: [], SIGSTOP: [] };
for (let fault = 0; fault < FAULTS; fault++) {
  const signal = fault % 2 === 0 ? "SIGKILL" : "SIGSTOP";
  // Faults fall at every phase of the pings and checkpoints.
  await sleep(300 + Math.random() * 200);
  const from = results.length - 1;
  const { pid } = results[from].value;
  const index = workers.findIndex(({ child }) => child.pid === pid);
  workers[index].child.kill(signal);
  await until("another owner", () => results.at(-1).value.pid !== pid);
  await sleep(100);
  const times = results.slice(from).map(({ seenAtMs }) => seenAtMs);
  pauses[signal].push(Math.max(...times.slice(1).map((time, before) => time - times[before])));
  // A frozen owner wakes up believing that it still is one.
  if (signal === "SIGSTOP") workers[index].child.kill("SIGCONT");
  else workers[index] = await startPeer("worker", run);
}
run.child.kill("SIGINT");
await run.exited;

const sent = run.events.find(({ type }) => type === "summary").nodes.tick.emitted;
const wrong = results.filter(({ value }, index) => value.tick !== index || value.count !== index + 1);
printTable([
  ["The owner is", "Faults", "Median pause, ms", "Longest, ms"],
  ["killed", pauses.SIGKILL.length, median(pauses.SIGKILL), Math.max(...pauses.SIGKILL)],
  ["frozen", pauses.SIGSTOP.length, median(pauses.SIGSTOP), Math.max(...pauses.SIGSTOP)],
]);
console.log(`${sent} objects sent, ${results.length} delivered, ${movesIn(run).length} changes of owner`);
checkTarget("longest pause after a kill, ms", Math.max(...pauses.SIGKILL), { atMost: 250 });
checkTarget("longest pause after a freeze, ms", Math.max(...pauses.SIGSTOP), { atMost: 1_500 });
checkTarget("results lost, repeated or wrong", wrong.length + Math.abs(sent - results.length), { atMost: 0 });
process.exit();
