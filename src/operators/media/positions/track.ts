import { defineOperator } from "../../../core/operator.ts";
import { type Micros, SECOND } from "../../../core/time.ts";
import { processorTime } from "../measured.ts";
import { assignGreedily, assignOptimally } from "./assignment.ts";
import { distance, type Point, pointsIn, positionAgreement } from "./points.ts";

/** Pairing takes cubic time. Detectors list their largest finds first. */
const MOST_POINTS = 256;
const MOST_TRACKS = 2 * MOST_POINTS;
/** How much of each newly seen velocity is believed. */
const VELOCITY_GAIN = 0.4;

interface Track {
  /** 0 until it is confirmed. */
  id: number;
  x: number;
  y: number;
  vx: number;
  vy: number;
  seenAt: Micros;
  sightings: number;
  trail: (readonly [number, number])[];
}

function expectedAt(track: Track, time: Micros): Point {
  const seconds = (time - track.seenAt) / SECOND;
  return { x: track.x + track.vx * seconds, y: track.y + track.vy * seconds };
}

function moveTo(track: Track, { x, y }: Point, time: Micros, trailLength: number): void {
  const seconds = (time - track.seenAt) / SECOND;
  if (seconds > 0) {
    const gain = track.sightings === 1 ? 1 : VELOCITY_GAIN;
    track.vx += gain * ((x - track.x) / seconds - track.vx);
    track.vy += gain * ((y - track.y) / seconds - track.vy);
  }
  // A new list, because the last one was sent on.
  const trail = trailLength > 0 ? [...track.trail, [x, y] as const].slice(-trailLength) : [];
  Object.assign(track, { x, y, seenAt: time, sightings: track.sightings + 1, trail });
}

export const track = defineOperator({
  name: "track",
  summary: "Follows positions from one object to the next, giving each a lasting id and a velocity.",
  description:
    "Takes any value that lists `{ x, y }` positions, such as `{ blobs }` or `{ shapes }`, and uses the first " +
    `${MOST_POINTS}. Emits \`{ tracks }\`: each position seen now, with its other members, an \`id\`, and \`vx\` and ` +
    "`vy` in fractions of the frame a second. A hidden track is expected to keep its course.",
  example: { reach: 0.08, trail: 30 },
  params: {
    reach: {
      type: "number",
      min: 0,
      default: 0.08,
      adjustable: true,
      summary: "How far from where it was expected a track may be found.",
    },
    keep: {
      type: "duration",
      default: "700ms",
      adjustable: true,
      summary: "How long an unseen track is kept.",
    },
    confirm: {
      type: "number",
      integer: true,
      min: 1,
      default: 3,
      adjustable: true,
      summary: "Sightings in a row before a track is reported.",
    },
    trail: {
      type: "number",
      integer: true,
      min: 0,
      max: 1_000,
      default: 0,
      adjustable: true,
      summary: "How many of its latest positions each track lists in `trail`, as `[x, y]`.",
    },
    pairing: {
      type: "choice",
      choices: ["optimal", "greedy"],
      default: "optimal",
      adjustable: true,
      summary: "Pair tracks with positions for the least total error, or the closest first.",
    },
  },
  output: "record",
  behaviors: {
    optimal: { with: { pairing: "optimal" }, precision: 1, ...processorTime({ fixed: 0.12 }) },
    greedy: { with: { pairing: "greedy" }, precision: 0.998, ...processorTime({ fixed: 0.095 }) },
  },
  // Ids drift apart for good after one difference, but a wrong pairing shows at once in the velocity.
  compare(best, other): number {
    const ahead = (value: unknown): Point[] =>
      pointsIn(value).map(({ x, y, vx, vy }) => ({ x: x + Number(vx) / 2, y: y + Number(vy) / 2 }));
    return positionAgreement(ahead(best), ahead(other));
  },
  process(value, { params, time, state: kept }): unknown {
    const state = kept as { tracks?: Track[]; lastId?: number };
    const points = pointsIn(value).slice(0, MOST_POINTS);
    const known = (state.tracks ?? []).filter(({ seenAt }) => Math.abs(time - seenAt) <= params.keep);
    const costs = known.map((one) => {
      const expected = expectedAt(one, time);
      return points.map((point) => {
        const gap = distance(expected, point);
        return gap <= params.reach ? gap * gap : Infinity;
      });
    });
    const chosen =
      params.pairing === "greedy"
        ? assignGreedily(costs)
        : assignOptimally(costs, params.reach * params.reach);

    const tracks = known.filter((one, row) => one.id > 0 || chosen[row] !== -1);
    const reported: (Point & Pick<Track, "id" | "vx" | "vy">)[] = [];
    points.forEach((point, column) => {
      let one = known[chosen.indexOf(column)];
      if (!one) {
        if (tracks.length >= MOST_TRACKS) return;
        one = { id: 0, x: point.x, y: point.y, vx: 0, vy: 0, seenAt: time, sightings: 0, trail: [] };
        tracks.push(one);
      }
      moveTo(one, point, time, params.trail);
      if (one.id === 0 && one.sightings >= params.confirm) one.id = state.lastId = (state.lastId ?? 0) + 1;
      const { id, vx, vy, trail } = one;
      if (id > 0) reported.push({ ...point, id, vx, vy, ...(params.trail > 0 && { trail }) });
    });
    state.tracks = tracks;
    return { tracks: reported.sort((a, b) => a.id - b.id) };
  },
});
