// A press on a panel to its DMX packet, and the cost of fading many universes, on loopback.
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { Packet } from "sacn";
import { median, percentile, sized } from "../measure.mjs";
import { cpuMsOf, firstMatch, mustLast, TUTTI } from "../programs.mjs";
import { figure, target } from "../report.mjs";
import { WebSocket } from "../web-socket.mjs";

const HOST = "127.0.0.1";
const PRESSES = sized(300, 10);
const UNIVERSES = 32;
const FADE_SECONDS = sized(6, 1);
const WARM_UP_MS = sized(2_000, 300);
const [UNIVERSE_AT, LEVELS_AT] = [113, 126];

async function openReceiver() {
  const socket = createSocket({ type: "udp4", recvBufferSize: 2 ** 22 });
  await once(socket.bind(0, HOST), "listening");
  return socket.unref();
}

/** Runs a panel with a GO button, a list of cues and the lights, and connects to it as its page does. */
async function startShow(cues, lights) {
  const receiver = await openReceiver();
  const nodes = {
    desk: {
      use: "panel",
      with: { port: 0, controls: { go: "button", blackout: { type: "toggle", as: "blackout" } } },
    },
    show: { use: "cues", from: "desk.go", with: cues },
    lights: {
      use: "sacn-out",
      from: ["show", "desk.blackout"],
      with: { port: receiver.address().port, full: 1, ...lights },
    },
  };
  writeFileSync("flow.json", JSON.stringify({ nodes }));
  const child = mustLast(spawn(process.execPath, [TUTTI, "run", "flow.json"]));
  const address = await firstMatch(child.stderr, /http:\S+/);
  const phone = new WebSocket(address.replace("http", "ws").replace("#", "?token="));
  const tell = (message) => phone.send(JSON.stringify(message));
  await once(phone, "open");
  tell({ type: "hello", phone: "bench" });
  await once(phone, "message");
  const pings = setInterval(() => tell({ type: "ping", sent: 0 }), 500);
  return {
    receiver,
    child,
    universes: lights.universes ?? 1,
    press: (control, value) => tell({ type: "input", control, value, at: Date.now(), id: 0 }),
    async stop() {
      clearInterval(pings);
      phone.terminate();
      child.kill("SIGKILL");
      await once(child, "exit");
    },
  };
}

/** Channel 1 of every universe must show a press. Presses come at random moments, since packets leave on a beat of their own. */
async function timePresses({ receiver, press, stop, universes }, pressOnce, restMs) {
  const delays = [];
  for (let count = 0; count < PRESSES; count++) {
    await sleep(restMs + 23 * Math.random());
    const isLit = count % 2 === 1;
    const arrival = new Promise((resolve) => {
      const changed = new Set();
      const hear = (packet) => {
        if (packet[LEVELS_AT] > 0 === isLit) changed.add(packet.readUInt16BE(UNIVERSE_AT));
        if (changed.size < universes) return;
        resolve(performance.now());
        receiver.off("message", hear);
      };
      receiver.on("message", hear);
    });
    const start = performance.now();
    pressOnce(press, isLit);
    delays.push((await arrival) - start);
  }
  await stop();
  return { p50: median(delays), p99: percentile(delays, 0.99) };
}

/** Two cues that fade into each other for ever, so quickly that every level changes in every frame. */
function chase(dim, bright) {
  const list = [
    { name: "dim", look: dim, fade: "2s", follow: "0s" },
    { name: "bright", look: bright, fade: "2s", follow: "0s", next: "dim" },
  ];
  return { every: "20ms", list };
}

async function startChase(cues, lights) {
  const show = await startShow(cues, lights);
  show.press("go", true);
  await sleep(WARM_UP_MS);
  return show;
}

/** Counts only the packets whose levels differ from those of the packet before. */
async function measureFade({ receiver, child, stop }) {
  const streams = new Map();
  receiver.on("message", (packet) => {
    const universe = packet.readUInt16BE(UNIVERSE_AT);
    const { last, changes = 0 } = streams.get(universe) ?? {};
    const levels = packet.subarray(LEVELS_AT);
    streams.set(universe, { last: levels, packet, changes: changes + Number(!last?.equals(levels)) });
  });
  const [cpuBefore, start] = [cpuMsOf({ child }), performance.now()];
  await sleep(1_000 * FADE_SECONDS);
  const seconds = (performance.now() - start) / 1_000;
  const core = (100 * (cpuMsOf({ child }) - cpuBefore)) / (1_000 * seconds);
  const rate = Math.min(...[...streams.values()].map(({ changes }) => changes)) / seconds;
  await stop();
  const lit = [...streams.values()].map(
    ({ packet }) => new Packet(packet).payloadAsBuffer.filter(Boolean).length,
  );
  if (lit.length !== UNIVERSES || lit.some((count) => count < 510)) throw new Error(`Lit channels: ${lit}`);
  return { rate, core };
}

const snaps = {
  list: [
    { name: "off", look: [0] },
    { look: [1], next: "off" },
  ],
};
const go = await timePresses(await startShow(snaps, {}), (press) => press("go", true), 25);

const levels = (level) => Array.from({ length: 512 * UNIVERSES }, (_, index) => level + (index % 8) / 100);
const rows = [chase(levels(0.05), levels(0.9)), { universes: UNIVERSES, pixel: 1 }];
const blackout = await timePresses(
  await startChase(...rows),
  (press, isLit) => press("blackout", !isLit),
  10,
);

const colors = (color) => new Array(170 * UNIVERSES).fill(color);
const fades = {
  "16,384 levels": await measureFade(await startChase(...rows)),
  "5,440 RGB pixels": await measureFade(
    await startChase(chase(colors("#1008f0"), colors("#f0e010")), { universes: UNIVERSES }),
  ),
};

const slowest = Math.max(go.p99, blackout.p99);
const costliest = Math.max(...Object.values(fades).map(({ core }) => core));

export default {
  parts: [
    [
      ["From the phone's socket to the sACN packet", "Median, ms", "p99, ms"],
      ["GO, through `cues`", go.p50, go.p99],
      [`Blackout, while ${UNIVERSES} universes fade`, blackout.p50, blackout.p99],
    ],
    [
      [
        `${UNIVERSES} universes fading by \`cues\``,
        "Changed frames a second, in the slowest universe",
        "% of a core",
      ],
      ...Object.entries(fades).map(([name, { rate, core }]) => [name, rate, core]),
    ],
  ],
  targets: [
    target("A press to its packet, p99", slowest, { atMost: 30 }, " ms"),
    target(
      "Frames a second, to the nearest whole",
      Math.round(Math.min(...Object.values(fades).map(({ rate }) => rate))),
      { atLeast: 44 },
    ),
    target(`${UNIVERSES} universes fading`, costliest, { atMost: 25 }, "% of a core"),
  ],
  headline: [
    "A show from a phone",
    `${figure(slowest)} ms from a press to DMX at the 99th percentile; ${UNIVERSES} universes fade in ${figure(costliest)}% of a core`,
  ],
};
