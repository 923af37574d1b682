import { closeSync, openSync, writeSync } from "node:fs";

const START = 1_700_000_000_000_000;
const PERIOD = 10_000;

/** A three-axis sensor at 100 Hz with up to 1 ms of jitter, `shift` microseconds behind the round times. */
export function makeLog(path, { rows, names, shift }) {
  const file = openSync(path, "w");
  let seed = shift + 1;
  const next = (below) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const reading = () => `${next(2) ? "-" : ""}${next(20)}.${String(10_000 + next(10_000)).slice(1)}`;
  let text = `time,${names}\n`;
  for (let row = 1; row <= rows; row++) {
    const time = String(START + row * PERIOD + shift + next(1_000));
    text += `${time.slice(0, -6)}.${time.slice(-6)},${reading()},${reading()},${reading()}\n`;
    if (row % 1_000 !== 0 && row < rows) continue;
    writeSync(file, text);
    text = "";
  }
  closeSync(file);
}
