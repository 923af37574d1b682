/** `[timeMs, room, n, order]`. The state was saved after the first part. */
const PARTS = [
  [[0, "a", 1, "go"], [100, "b", 7, "go"], [1200, "a", 8, null], [2000, "a", 9, "go"], [2900, "b", 2, null]],
  [[3200, "b", 3, null], [4100, "a", 4, null], [9000, "b", 0, "go"]],
];

export function tell(run, part) {
  for (const [timeMs, room, n, order] of PARTS[part]) {
    const look = { level: n, color: `#${n}0${n}0ff` };
    run.input("reading").push({ room, n, order, look, people: [{ id: 1, x: n, y: 1 }] }, timeMs * 1000);
  }
}
