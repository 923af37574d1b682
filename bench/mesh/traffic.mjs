// What every contender in the hop benchmark sends and measures, so that only the way between differs.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep, setImmediate as turn } from "node:timers/promises";
import { median } from "../measure.mjs";

export const FRAME = {
  width: 640,
  height: 480,
  format: "rgb24",
  data: new Uint8Array(640 * 480 * 3).fill(7),
};
const BURST = 500;

/** All processes of a machine share this clock. */
const nowMicros = () => Number(process.hrtime.bigint() / 1_000n);

export function report(figures) {
  process.stdout.write(`${JSON.stringify(figures)}\n`);
}

let saved;

/** A fresh copy of the frame that ../middleware/start.mjs saves. Tutti's cameras share theirs where there are workers. */
function capture(isShared) {
  saved ??= { ...JSON.parse(readFileSync("picture.json", "utf8")), data: readFileSync("picture") };
  const data = new Uint8Array(isShared ? new SharedArrayBuffer(saved.data.length) : saved.data.length);
  data.set(saved.data);
  return { width: saved.width, height: saved.height, format: "rgb24", data };
}

/** Sends a spell of traffic for each line of standard input. `send` gives a promise to hold it back. */
export async function sendOnRequest(send) {
  for await (const line of createInterface({ input: process.stdin })) {
    const { kind, count, isShared, fps = 30 } = JSON.parse(line);
    for (let index = 0; index < count; index++) {
      // Sensors send with pauses, so each process has gone idle when its object comes.
      if (kind === "paced") await sleep(2);
      else if (kind === "pictures") await sleep(1_000 / fps);
      else if (kind === "frames" || index % BURST === 0) await turn();
      const frame = kind === "pictures" ? capture(isShared) : kind === "frames" && FRAME;
      const reading = { index, count, sentAt: nowMicros(), x: 0.25, y: -9.5, room: "stage" };
      const full = send(frame ? { ...frame, ...reading } : reading);
      if (full) await full;
    }
  }
}

let spell;

export function receive({ index, count, sentAt, found }) {
  const now = nowMicros();
  if (index === 0) spell = { startedAt: sentAt, delays: [] };
  spell.delays.push(now - sentAt);
  if (index < count - 1) return;
  const { startedAt, delays } = spell;
  const p50 = median(delays);
  report({ missing: count - delays.length, perSecond: (count * 1e6) / (now - startedAt), p50, found });
}
