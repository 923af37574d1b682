// The state was saved after part 0. `camera` is the first frame of vtest.avi.
export function tell(run, part, camera) {
  for (let tick = 4 * part; tick < 4 * part + 4; tick++) {
    const box = { left: 0.825 + (tick % 2) / 200, top: 0.41, width: 0.07, height: 0.16 };
    const person = { x: box.left + 0.035, y: 0.49, score: 0.8, box };
    run.input("found").push({ people: [person] }, tick * 40_000);
    run.input("scene").push({ camera, tracks: [{ id: 1, ...person }] }, tick * 40_000);
  }
}
