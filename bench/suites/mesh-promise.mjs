// What a lighting receiver sees when its sender's peer is lost, and what the promise adds to a delay.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { toBuffer } from "osc-min";
import { inTurns, median, sized } from "../measure.mjs";
import { deploy, freePort, ownerOf, startPeer, until } from "../mesh/processes.mjs";
import { gatherPackets, longestGapMs, takenOf } from "../mesh/sacn-receiver.mjs";
import { target } from "../report.mjs";

const FAULTS = sized(10, 2);
const ALLOW = ["--allow", "net:127.0.0.1:*"];

async function listen() {
  const socket = createSocket("udp4");
  await once(socket.bind(0, "127.0.0.1"), "listening");
  return socket;
}

async function startMesh(size) {
  const peers = [await startPeer("first", undefined, ...ALLOW)];
  while (peers.length < size) peers.push(await startPeer("other", peers[0], ...ALLOW));
  return peers;
}

/** Gives what times 100 round trips through a deployed relay, and takes their median. */
async function relayOn(peers) {
  const [socket, port] = [await listen(), await freePort()];
  const osc = { use: "osc-in", with: { port }, where: "first" };
  await deploy(
    { osc, out: { use: "osc-out", from: "osc", with: { port: socket.address().port } } },
    peers[0],
  );
  await sleep(1_000);
  const message = toBuffer({ address: "/fader", args: [0.5] });
  return async () => {
    const times = [];
    while (times.length < 100) {
      await sleep(2);
      const start = performance.now();
      socket.send(message, port, "127.0.0.1");
      await once(socket, "message");
      times.push(performance.now() - start);
    }
    return median(times);
  };
}

const [lone, peers] = [await startMesh(1), await startMesh(3)];
const delays = await inTurns({ alone: await relayOn(lone), promised: await relayOn(peers) }, sized(21, 2));
lone[0].child.kill("SIGKILL");

const receiver = await listen();
const packets = gatherPackets(receiver);
await deploy(
  {
    tick: { use: "timer", with: { every: "20ms" } },
    level: { use: "map", from: "tick", with: { expression: "[value % 256]" } },
    lights: { use: "sacn-out", from: "level", with: { host: "127.0.0.1", port: receiver.address().port } },
  },
  peers[0],
);
const gaps = { SIGKILL: [], SIGSTOP: [] };
const afterWaking = [];
for (let fault = 0; fault < FAULTS; fault++) {
  const signal = fault % 2 === 0 ? "SIGKILL" : "SIGSTOP";
  await sleep(1_500 + Math.random() * 200);
  const [owner, from] = [ownerOf("lights", peers), packets.length - 1];
  const { port } = packets[from];
  owner.child.kill(signal);
  await until("another owner", () => packets.at(-1).port !== port);
  await sleep(200);
  gaps[signal].push(longestGapMs(takenOf(packets.slice(from))));
  const woken = packets.length;
  if (signal === "SIGSTOP") {
    owner.child.kill("SIGCONT");
    await sleep(1_000);
    afterWaking.push(packets.slice(woken).filter((packet) => packet.port === port).length);
  } else
    peers[peers.indexOf(owner)] = await startPeer(
      "other",
      peers.find((peer) => peer !== owner),
      ...ALLOW,
    );
}

export default {
  parts: [
    [
      ["The sender's peer is", "Faults", "Median gap, ms", "Longest, ms"],
      ...Object.entries({ killed: gaps.SIGKILL, frozen: gaps.SIGSTOP }).map(([harm, ms]) => [
        harm,
        ms.length,
        median(ms),
        Math.max(...ms),
      ]),
    ],
    [
      ["OSC in to OSC out, deployed", "Median, ms"],
      ["One peer, with no backup", delays.alone],
      ["Three peers", delays.promised],
    ],
  ],
  targets: [
    target("Sources seen", new Set(packets.map(({ cid }) => cid)).size, { atMost: 1 }),
    target("Longest gap after a kill", Math.max(...gaps.SIGKILL), { atMost: 250 }, " ms"),
    target("Longest gap after a freeze", Math.max(...gaps.SIGSTOP), { atMost: 1_500 }, " ms"),
    target("Most packets from an owner that has woken", Math.max(...afterWaking), { atMost: 1 }),
    target("Delay that the promise adds", delays.promised - delays.alone, { atMost: 1 }, " ms"),
  ],
};
