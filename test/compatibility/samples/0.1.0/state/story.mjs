const silence = { rate: 16_000, channels: [new Float32Array(4_096)] };
const clap = { rate: 16_000, channels: [Float32Array.from({ length: 4_096 }, (_, index) => Math.sin(index))] };

/** `[timeMs, room, n]`. The state was saved after the first part. */
const PARTS = [
  [[0, "a", 1], [100, "c", 2], [600, "a", 2], [1200, "b", 8], [1800, "a", 9], [2400, "a", 4], [2600, "b", 7], [2900, "a", 6]],
  [[3000, "a", 4], [3300, "b", 3], [4200, "a", 1], [9000, "b", 9]],
];

export function tell(run, part) {
  for (const [index, [timeMs, room, n]] of PARTS[part].entries()) {
    const time = timeMs * 1000;
    run.input("reading").push({ room, n, pair: [n, -n] }, time);
    run.input("points").push([{ x: timeMs / 1e5, y: 0.5 }], time);
    run.input("sound").push(index % 2 ? clap : silence, time);
  }
}
