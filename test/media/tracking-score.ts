// MOTA and IDF1 as TrackEval computes them. test/slow/trackeval.mjs compares the two. The benchmarks use this too.
import { assignOptimally } from "../../src/operators/media/positions/assignment.ts";
import { overlap } from "../../src/operators/media/positions/boxes.ts";

const LEAST_OVERLAP = 0.5 - Number.EPSILON;
/** A pair that goes on from the frame before outweighs any overlap. */
const CONTINUITY = 1_000;

/** Takes a list of `{ id, box }` for each frame, of the truth and of a tracker. Gives percentages and counts. */
export function scoreTracks(truth, tracked) {
  const counts = { people: 0, reported: 0, matched: 0, switches: 0 };
  const lastMatch = new Map();
  const framesTogether = new Map();
  let previous = new Map();
  truth.forEach((people, frame) => {
    const tracks = tracked[frame] ?? [];
    counts.people += people.length;
    counts.reported += tracks.length;
    if (people.length === 0 || tracks.length === 0) return;
    const costs = people.map((person) =>
      tracks.map(({ id, box }) => {
        const shared = overlap(person.box, box);
        if (shared < LEAST_OVERLAP) return Infinity;
        const own = framesTogether.get(person.id) ?? new Map();
        framesTogether.set(person.id, own.set(id, (own.get(id) ?? 0) + 1));
        return -shared - (previous.get(person.id) === id ? CONTINUITY : 0);
      }),
    );
    previous = new Map();
    assignOptimally(costs, 0).forEach((column, row) => {
      if (column < 0) return;
      const [person, track] = [people[row].id, tracks[column].id];
      counts.matched++;
      if ((lastMatch.get(person) ?? track) !== track) counts.switches++;
      lastMatch.set(person, track);
      previous.set(person, track);
    });
  });

  const ids = [...new Set([...framesTogether.values()].flatMap((own) => [...own.keys()]))];
  const costs = [...framesTogether.values()].map((own) => ids.map((id) => -(own.get(id) ?? 0)));
  const identified = assignOptimally(costs, 0).reduce(
    (sum, column, row) => sum - (costs[row][column] ?? 0),
    0,
  );
  const { people, reported, matched, switches } = counts;
  const [misses, inventions] = [people - matched, reported - matched];
  return {
    mota: 100 * (1 - (misses + inventions + switches) / people),
    idf1: (200 * identified) / (people + reported),
    misses,
    inventions,
    switches,
  };
}

export const PETS = { width: 768, height: 576, frames: 400, fps: 10 };

/** Reads a table of PETS 2009 into a list for each frame, as `people` would give it, with any further columns. */
export function petsFrames(csv) {
  const [names, ...rows] = csv
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const frames = Array.from({ length: PETS.frames }, () => []);
  for (const row of rows) {
    const { frame, left, top, width, height, ...others } = Object.fromEntries(
      names.map((name, column) => [name, Number(row[column])]),
    );
    const box = {
      left: left / PETS.width,
      top: top / PETS.height,
      width: width / PETS.width,
      height: height / PETS.height,
    };
    frames[frame - 1].push({ x: box.left + box.width / 2, y: box.top + box.height / 2, ...others, box });
  }
  return frames;
}
