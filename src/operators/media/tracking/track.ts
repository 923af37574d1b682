import { defineOperator } from "../../../core/operator.ts";
import { isRecord } from "../../../core/value-path.ts";
import { processorTime } from "../measured.ts";
import { isPoint, type Point, pointsIn, positionAgreement } from "../positions/points.ts";
import { MOST_POINTS, type Position, type Step } from "./course.ts";
import { followPeople, KEEP_FACTOR, type PersonTrack } from "./person-tracker.ts";
import { followPoints, type PointTrack } from "./point-tracker.ts";
import { FLOOR, isDetection, PICTURE } from "./spaces.ts";

interface State {
  tracks: PointTrack[];
  people: PersonTrack[];
  /** Where `people` are. A file that is edited while it runs may change it. */
  space: string;
  lastId: number;
}

/** Each camera's positions, from one camera's value or from a fusion of several. */
function viewsIn(value: unknown): Position[][] {
  const views = isRecord(value) && !isPoint(value) ? Object.values(value) : [value];
  return views.map((view) => pointsIn(view).slice(0, MOST_POINTS));
}

function isFusionOfLists(value: unknown): boolean {
  return (
    isRecord(value) && Object.values(value).some((member) => !isPoint(member) && pointsIn(member).length > 0)
  );
}

export const track = defineOperator({
  name: "track",
  summary: "Follows positions from one object to the next, giving each a lasting id and a velocity.",
  description:
    "Takes any value that lists `{ x, y }` positions, such as `{ people }` or `{ blobs }`, and uses the first " +
    `${MOST_POINTS}. Emits \`{ tracks }\`: each position seen now, with its other members, an \`id\`, and \`vx\` and ` +
    "`vy` in its own units a second. A hidden track is expected to keep its course. Positions with a `box` and a " +
    "`score` are [followed as people](people.md#tracking), who are reported for a moment with `hidden: true` " +
    "when they go out of sight.",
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
      summary: `How long an unseen track is kept. A person's id is kept ${KEEP_FACTOR} times as long.`,
    },
    confirm: {
      type: "number",
      integer: true,
      min: 1,
      default: 3,
      adjustable: true,
      summary: "Sightings in a row before a track is reported. One with a high score counts twice.",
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
    minScore: {
      type: "number",
      min: 0.001,
      default: 0.4,
      adjustable: true,
      summary: "The least `score` that can start a track. Weaker sightings can still continue one.",
    },
    space: {
      type: "choice",
      choices: ["picture", "floor"],
      default: "picture",
      summary: "`floor` follows people by `x` and `y` in metres, and joins what several cameras see.",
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
  process(value, context): unknown {
    const { params, time } = context;
    const state = context.state as Partial<State>;
    const step: Step = { time, params, nextId: () => (state.lastId = (state.lastId ?? 0) + 1) };
    const known = state.space === params.space ? (state.people ?? []) : [];
    const isFloor = params.space === "floor";
    const positions = isFloor ? [] : pointsIn(value).slice(0, MOST_POINTS);
    if (!isFloor && positions.length === 0 && isFusionOfLists(value))
      context.warn(
        "The positions are inside a fusion, and are not followed. To join several cameras, set `space: floor`.",
      );
    const points = followPoints(
      state.tracks ?? [],
      positions.filter((one) => !isDetection(one)),
      step,
    );
    const people = isFloor
      ? followPeople(known, viewsIn(value), FLOOR, step)
      : followPeople(known, [positions.filter(isDetection)], PICTURE, step);
    Object.assign(state, { tracks: points.tracks, people: people.tracks, space: params.space });
    return { tracks: [...points.reported, ...people.reported].sort((a, b) => a.id - b.id) };
  },
});
