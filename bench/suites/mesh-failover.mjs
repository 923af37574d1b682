// How long output pauses when the peer that holds a stateful node is killed or frozen, with default settings.
import { setTimeout as sleep } from "node:timers/promises";
import { median, sized } from "../measure.mjs";
import { movesIn, operator, startPeer, startRun, until } from "../mesh/processes.mjs";
import { figure, target, whole } from "../report.mjs";

const FAULTS = sized(50, 4);
const WORKERS = 3;
const [KILL_MS, FREEZE_MS] = [250, 1_500];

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
const byHarm = Object.entries({ killed: pauses.SIGKILL, frozen: pauses.SIGSTOP });
const spoiled = wrong.length + Math.abs(sent - results.length);
// The other suites count these to show that there were none.
if (movesIn(run).length === 0) throw new Error("No change of owner was seen in the run's events");

const seen = byHarm.map(([harm, ms], turn) => ({
  name: harm,
  style: "points",
  points: ms.map((pause, index) => [2 * index + turn + 1, pause]),
}));
const limit = (name, ms) => ({ name, style: "dashed", points: [0, FAULTS].map((fault) => [fault, ms]) });

export default {
  parts: [
    [
      ["The owner is", "Faults", "Median pause in output, ms", "Longest, ms"],
      ...byHarm.map(([harm, ms]) => [harm, ms.length, median(ms), Math.max(...ms)]),
    ],
    {
      image: "failover-pauses",
      plot: {
        title: "The pause in output at each fault",
        x: { label: "fault" },
        y: { label: "ms" },
        series: [...seen, limit("target after a kill", KILL_MS), limit("target after a freeze", FREEZE_MS)],
      },
    },
  ],
  targets: [
    target("Longest pause after a kill", Math.max(...pauses.SIGKILL), { atMost: KILL_MS }, " ms"),
    target("Longest pause after a freeze", Math.max(...pauses.SIGSTOP), { atMost: FREEZE_MS }, " ms"),
    target(`Results lost, repeated or wrong, of ${whole(sent)}`, spoiled, { atMost: 0 }),
  ],
  headline: [
    "Failover when a peer is killed",
    `Output pauses for ${figure(median(pauses.SIGKILL))} ms at the median, with ${whole(spoiled)} of ${whole(sent)} results lost or repeated`,
  ],
};
