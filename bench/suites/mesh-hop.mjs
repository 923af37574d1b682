// One hop between two processes on loopback: Tutti, Node-RED over mosquitto, and bare libp2p.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkTarget, inTurns, printTable } from "../measure.mjs";
import {
  folder,
  freePort,
  movesIn,
  operator,
  start,
  startPeer,
  startRun,
  until,
} from "../mesh/processes.mjs";

async function startPair(script, port) {
  const pair = {};
  for (const role of ["sink", "source"]) {
    pair[role] = start(process.execPath, [
      "--no-warnings",
      join(import.meta.dirname, "../mesh", script),
      role,
      port,
    ]);
    await until(script, () => pair[role].results.pop());
  }
  return pair;
}

async function startNodeRed() {
  const port = await freePort();
  const settings = [`listener ${port} 127.0.0.1`, "allow_anonymous true", "set_tcp_nodelay true"];
  const unbounded = ["max_queued_messages 0", "log_dest none"];
  writeFileSync(join(folder, "mosquitto.conf"), `${[...settings, ...unbounded].join("\n")}\n`);
  process.env.PATH += ":/usr/sbin";
  start("mosquitto", ["-c", "mosquitto.conf"]);
  return startPair("node-red.mjs", port);
}

async function startTutti() {
  const sink = await startPeer("far");
  const nodes = {
    source: { use: operator("source") },
    sink: { use: operator("sink"), from: "source", where: "far", queue: { overflow: "block" } },
  };
  return { sink, source: await startRun(nodes, sink) };
}

function spell({ source, sink }, kind, count, figure) {
  return async () => {
    source.child.stdin.write(`${JSON.stringify({ kind, count })}\n`);
    const figures = await until(`${kind} to arrive`, () => sink.results.pop());
    if (figures.missing !== 0) throw new Error(`${figures.missing} objects went missing`);
    return figures[figure];
  };
}

const [tutti, nodeRed, bare] = [
  await startTutti(),
  await startNodeRed(),
  await startPair("bare-libp2p.mjs", await freePort()),
];
const compare = (rival, ...traffic) =>
  inTurns({ ours: spell(tutti, ...traffic), theirs: spell(rival, ...traffic) });
const rate = await compare(nodeRed, "burst", 50_000, "perSecond");
const delay = await compare(nodeRed, "paced", 800, "p50");
const frames = await compare(bare, "frames", 200, "perSecond");

printTable([
  ["One hop", "Tutti", "Rival", "Which rival"],
  ["Median delay, µs", delay.ours, delay.theirs, "Node-RED over mosquitto"],
  ["Small objects a second", rate.ours, rate.theirs, "Node-RED over mosquitto"],
  ["640×480 frames a second", frames.ours, frames.theirs, "bare libp2p"],
]);
checkTarget("median delay against Node-RED", delay.ours / delay.theirs, { atMost: 1 });
checkTarget("small objects against Node-RED", rate.ours / rate.theirs, { atLeast: 3 });
checkTarget("frames against bare libp2p", frames.ours / frames.theirs, { atLeast: 0.8 });
checkTarget("failovers under this load", movesIn(tutti.source).length, { atMost: 0 });
process.exit();
