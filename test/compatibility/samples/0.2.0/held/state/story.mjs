/** `[timeMs, value]`. The state was saved after the first part. */
const PARTS = [
  [[0, { room: "a", lux: 5 }], [100, { room: "b", lux: 7 }], [1000, { room: "a", motion: 2 }]],
  [[3000, { room: "a", motion: 3 }], [4000, { room: "b", motion: 4 }], [5000, { room: "a", lux: 9 }], [6000, { room: "a", motion: 1 }]],
];

export function tell(run, part) {
  for (const [timeMs, value] of PARTS[part]) run.input("reading").push(value, timeMs * 1000);
}
