// The state was saved after part 0. The point circles the head, so the pan depends on the way that it came.
export function tell(run, part) {
  for (let tick = 6 * part; tick < 6 * part + 6; tick++)
    run.input("point").push({ x: 3 * Math.cos(tick * 0.7), y: 3 * Math.sin(tick * 0.7) }, tick * 500_000);
}
