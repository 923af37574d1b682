// The round trip of one OSC message through a relay in another process, on loopback.
import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { toBuffer } from "osc-min";
import { percentile, sized } from "../measure.mjs";
import { mustLast, TUTTI, versionOf } from "../programs.mjs";
import { figure, ratio, times } from "../report.mjs";

const HOST = "127.0.0.1";
const WARM_UP_TRIPS = sized(15_000, 200);
const TRIPS = sized(6_000, 200);
const PACKET = Buffer.from(toBuffer({ address: "/phone/1/accel", args: [0.25, -9.5, 1] }).buffer);

const here = (path) => join(import.meta.dirname, path);

const RELAYS = {
  "Bare Node UDP echo": (from, to) => [here("../osc/echo.mjs"), from, to],
  Tutti: (from, to) => {
    const nodes = {
      phone: { use: "osc-in", with: { port: from } },
      out: { use: "osc-out", from: "phone", with: { port: to } },
    };
    writeFileSync("flow.json", JSON.stringify({ nodes }));
    return [TUTTI, "run", "--quiet", "flow.json"];
  },
  [`Node-RED ${versionOf("node-red")}`]: (from, to) => [here("../osc/node-red.mjs"), from, to, process.cwd()],
};

async function openSocket() {
  const socket = createSocket("udp4");
  await once(socket.bind(0, HOST), "listening");
  return socket;
}

async function startRelay(name) {
  const [socket, spare] = [await openSocket(), await openSocket()];
  const { port } = spare.address();
  await once(spare.close(), "close");
  mustLast(spawn(process.execPath, RELAYS[name](port, socket.address().port), { stdio: "inherit" }));
  let onReply;
  socket.unref().on("message", (reply) => onReply(performance.now(), reply));
  const trip = () =>
    new Promise((resolve, reject) => {
      const start = performance.now();
      onReply = (end, reply) =>
        reply.equals(PACKET)
          ? resolve((end - start) * 1_000)
          : reject(new Error(`${name} changed the message`));
      socket.send(PACKET, port, HOST);
    });
  while (!(await Promise.race([trip(), sleep(250)])));
  await sleep(250);
  return trip;
}

/** The relays take turns message by message, so that a slow spell of the machine falls on all alike. */
async function measure() {
  const relays = [];
  for (const name of Object.keys(RELAYS)) relays.push({ name, trip: await startRelay(name), micros: [] });
  for (const { trip } of relays) for (let count = 0; count < WARM_UP_TRIPS; count++) await trip();
  for (let count = 0; count < TRIPS; count++) {
    // Each follows each of the others equally often.
    for (const { trip, micros } of count % 2 === 0 ? relays : [relays[0], relays[2], relays[1]]) {
      // Sensors send with pauses, so each relay has gone idle when its message comes.
      await sleep(1);
      micros.push(await trip());
    }
  }
  return relays.map(({ name, micros }) => ({
    name,
    p50: percentile(micros, 0.5),
    p99: percentile(micros, 0.99),
  }));
}

const results = await measure();
const [echo, tutti, nodeRed] = results;

export default {
  parts: [[["Relay", "Median, µs", "p99, µs"], ...results.map(({ name, p50, p99 }) => [name, p50, p99])]],
  targets: [
    ratio("Median delay against a bare echo", tutti.p50 / echo.p50, { atMost: 1.15 }),
    ratio("Median delay against Node-RED", tutti.p50 / nodeRed.p50, { atMost: 1 }),
    ratio("p99 against Node-RED", tutti.p99 / nodeRed.p99, { atMost: 1 }),
  ],
  headline: [
    "OSC in to OSC out",
    `A round trip of ${figure(tutti.p50)} µs: ${times(tutti.p50 / echo.p50)} a bare UDP echo's, ${times(tutti.p50 / nodeRed.p50)} Node-RED's`,
  ],
};
