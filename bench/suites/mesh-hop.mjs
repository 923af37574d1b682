// One hop between two processes on loopback: Tutti, Node-RED over mosquitto, bare libp2p, zenoh and dora-rs.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inTurns, sized } from "../measure.mjs";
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
import { runSpell } from "../mesh/spell.mjs";
import { hopBesideMiddleware } from "../middleware/hop.mjs";
import { need } from "../programs.mjs";
import { ratio, target, times } from "../report.mjs";

const ROUNDS = 11;

process.env.PATH += ":/usr/sbin";
need("mosquitto", !spawnSync("mosquitto", ["-h"]).error);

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

function spell(pair, kind, count, figure) {
  return async () => (await runSpell(pair, { kind, count }))[figure];
}

const [tutti, nodeRed, bare] = [
  await startTutti(),
  await startNodeRed(),
  await startPair("bare-libp2p.mjs", await freePort()),
];
const compare = (rival, ...traffic) =>
  inTurns({ ours: spell(tutti, ...traffic), theirs: spell(rival, ...traffic) }, ROUNDS);
const rate = await compare(nodeRed, "burst", sized(50_000, 2_000), "perSecond");
const delay = await compare(nodeRed, "paced", sized(400, 100), "p50");
const frames = await compare(bare, "frames", sized(150, 20), "perSecond");
const zenoh = await hopBesideMiddleware(tutti);

const against = ({ ours, theirs }) => ours / theirs;

export default {
  parts: [
    [
      ["One hop", "Tutti", "Peer", "The peer is"],
      ["Median delay, µs", delay.ours, delay.theirs, "Node-RED over mosquitto"],
      ["Small objects a second", rate.ours, rate.theirs, "Node-RED over mosquitto"],
      ["640 × 480 frames a second", frames.ours, frames.theirs, "Bare libp2p"],
    ],
    zenoh.table,
  ],
  targets: [
    ratio("Median delay against Node-RED", against(delay), { atMost: 1 }),
    ratio("Small objects against Node-RED", against(rate), { atLeast: 3 }),
    ratio("Frames against bare libp2p", against(frames), { atLeast: 0.8 }),
    target("Failovers under this load", movesIn(tutti.source).length, { atMost: 0 }),
  ],
  headline: [
    "One hop between peers",
    `${times(zenoh.delay)} the delay of zenoh over TCP and ${times(zenoh.rate)} its rate; ${times(against(delay))} and ${times(against(rate))} Node-RED's over MQTT`,
  ],
};
