// Writes the two logs beside this file: a made-up robot drives a circle in a room 6 m by 4 m, with a range
// finder that points ahead. As on real robots, the logs differ in rate, format and unit of time.
import { writeFileSync } from "node:fs";

const START_SECONDS = 1_750_000_000;
const DURATION_MS = 6_000;

function poseAt(ms) {
  const angle = (2 * Math.PI * ms) / DURATION_MS;
  return { x: 3 + Math.cos(angle), y: 2 + Math.sin(angle), heading: angle + Math.PI / 2 };
}

function rangeFrom({ x, y, heading }) {
  const [dx, dy] = [Math.cos(heading), Math.sin(heading)];
  return Math.min((dx > 0 ? 6 - x : x) / Math.abs(dx), (dy > 0 ? 4 - y : y) / Math.abs(dy));
}

const odometry = ["time,x,y,heading"];
for (let ms = 0; ms <= DURATION_MS; ms += 100) {
  const pose = Object.values(poseAt(ms)).map((number) => number.toFixed(4));
  odometry.push([(START_SECONDS + ms / 1000).toFixed(3), ...pose].join());
}

const ranges = [];
for (let ms = 13; ms < DURATION_MS; ms += 143) {
  const nanoseconds = BigInt(START_SECONDS * 1000 + ms) * 1_000_000n;
  ranges.push(`{"stamp":${nanoseconds},"range":${rangeFrom(poseAt(ms)).toFixed(3)}}`);
}

writeFileSync(new URL("odometry.csv", import.meta.url), `${odometry.join("\n")}\n`);
writeFileSync(new URL("ranges.jsonl", import.meta.url), `${ranges.join("\n")}\n`);
