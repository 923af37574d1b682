// Compares what reached the actuators with what the sensors' objects should have made.
import { closeSync, existsSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { percentile } from "../measure.mjs";
import { roomDurations, roomModel } from "./room-model.mjs";
import { ledgerPath } from "./workflows.mjs";

const STAGE_WINDOW = 40_000;

export function readLedger(folder, output) {
  const path = ledgerPath(folder, output);
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** Reads only the ledger's end, since it is called often and the ledger grows long. */
export function lastTimeIn(folder, output) {
  const path = ledgerPath(folder, output);
  if (!existsSync(path)) return undefined;
  const file = openSync(path);
  const end = Buffer.alloc(1_024);
  const length = readSync(file, end, 0, end.length, Math.max(0, fstatSync(file).size - end.length));
  closeSync(file);
  const lastLine = end.toString("utf8", 0, length).split("\n").at(-2);
  return lastLine && JSON.parse(lastLine).time;
}

/** A new edition starts with no state, so each is worked out apart. */
function byEdition(rows, expectedOf) {
  return [...new Set(rows.map(({ edition }) => edition))].flatMap((edition) =>
    expectedOf(
      rows.filter((row) => row.edition === edition),
      edition,
    ).map((row) => ({ ...row, edition })),
  );
}

function compare(expected, actual) {
  const nameOf = ({ edition, time, key, value }) => JSON.stringify({ edition, time, key, value });
  const due = new Set(expected.map(nameOf));
  const seen = new Set();
  const newest = new Map();
  const faults = { lost: [], repeated: [], wrong: [], disordered: [] };
  for (const row of actual) {
    const name = nameOf(row);
    if (seen.has(name)) faults.repeated.push(name);
    else if (!due.has(name)) faults.wrong.push(name);
    else if (row.time < newest.get(row.key)) faults.disordered.push(name);
    seen.add(name);
    newest.set(row.key, row.time);
  }
  faults.lost = [...due].filter((name) => !seen.has(name));
  const delaysMs = actual.map(({ time, arrivedMs }) => arrivedMs - time / 1000);
  return { due: due.size, faults, medianMs: percentile(delaysMs, 0.5), longestMs: percentile(delaysMs, 1) };
}

/** By output: how many results were due, and those that were lost, repeated, wrong or out of order. */
export function auditResults({ folder, pace }) {
  const read = (output) => readLedger(folder, output);
  const [frames, blocks] = [read("camera"), read("microphones")];
  const heard = byEdition(frames, (rows, edition) => {
    const times = blocks.filter((block) => block.edition === edition).map(({ time }) => time);
    return rows.map((row) => ({
      ...row,
      isHeard: times.some((time) => Math.abs(time - row.time) < STAGE_WINDOW),
    }));
  });
  const [matched, unmatched] = [true, false].map((wanted) =>
    heard.filter(({ isHeard }) => isHeard === wanted),
  );
  const room = (output) =>
    byEdition(read("readings"), (rows) => {
      const readings = rows.map(({ time, value }) => ({ ...value.payload, time }));
      return roomModel(roomDurations(pace))(readings)[output];
    });
  const expected = {
    echo: frames,
    target: matched,
    "target.unmatched": unmatched,
    picture: matched,
    "picture.unmatched": unmatched,
    wanted: room("wanted"),
    changes: room("changes"),
  };
  return Object.entries(expected).map(([output, rows]) => ({ output, ...compare(rows, read(output)) }));
}

/** `mqtt-in` misses what is published while it is cut off, so only readings outside those `outages` are due. */
export function auditReadings(folder, sentAtMs, outages) {
  const serials = readLedger(folder, "readings").map(({ value }) => value.payload.serial);
  const received = new Set(serials);
  const missed = sentAtMs.filter((_, serial) => !received.has(serial));
  const lost = missed.filter((at) => !outages.some(({ fromMs, toMs }) => at >= fromMs && at <= toMs));
  return { missed: missed.length - lost.length, lost: lost.length, repeated: serials.length - received.size };
}
