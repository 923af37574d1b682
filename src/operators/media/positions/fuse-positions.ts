import { defineOperator } from "../../../core/operator.ts";
import { isRecord, ownMember } from "../../../core/value-path.ts";
import { processorTime } from "../measured.ts";
import { distance, isPoint, nearest, type Point, pointsIn } from "./points.ts";

interface Estimate {
  readonly input: string;
  readonly point: Point;
  readonly weight: number;
}

/** Takes the error to grow as precision falls short of 1, and weighs by its inverse square. Never 0 or infinite. */
function weightOf(precision: number): number {
  const odds = (precision + 0.001) / (1.01 - precision);
  return odds * odds;
}

function weightedMean(estimates: readonly Estimate[]): Point {
  let [x, y, total] = [0, 0, 0];
  for (const { point, weight } of estimates) {
    x += point.x * weight;
    y += point.y * weight;
    total += weight;
  }
  return { x: x / total, y: y / total };
}

export const fusePositions = defineOperator({
  name: "fuse-positions",
  summary: "Joins several estimates of one thing's position, trusting each by its precision.",
  description:
    "Each input of the node's `window` brings one position `{ x, y }`, or candidates such as `{ blobs }`. " +
    "The single positions say which candidates are meant; with none, the most precise input's first candidate " +
    "does. Emits `{ x, y, from }`, where `from` names the inputs that counted, or nothing if none had a position.",
  example: { within: 0.1 },
  params: {
    within: {
      type: "number",
      min: 0,
      default: 0.1,
      adjustable: true,
      summary: "A candidate farther than this from the other estimates is taken to be something else.",
    },
  },
  input: "record",
  output: "record",
  stateless: true,
  rules: () => ({ size: 64, ...processorTime({ fixed: 0.005 }) }),
  process(value, { params, header }): unknown {
    if (!isRecord(value) || isPoint(value)) {
      throw new Error("expected one member for each input: give this node several inputs and a window");
    }
    const inputs = Object.entries(value)
      .map(([input, member]) => ({
        input,
        isSingle: isPoint(member),
        points: pointsIn(member),
        weight: weightOf((ownMember(header.memberPrecision, input) as number | undefined) ?? 1),
      }))
      .filter(({ points }) => points.length > 0);
    if (inputs.length === 0) return undefined;

    const singles = inputs.filter(({ isSingle }) => isSingle);
    const guides = singles.length > 0 ? singles : [inputs.reduce((a, b) => (b.weight > a.weight ? b : a))];
    const guess = weightedMean(guides.map((guide) => ({ ...guide, point: guide.points[0] as Point })));
    const estimates = inputs
      .map((input) => ({
        ...input,
        point: nearest(guess, input.points) as Point,
        isGuide: guides.includes(input),
      }))
      .filter(({ isGuide, point }) => isGuide || distance(guess, point) <= params.within);
    return { ...weightedMean(estimates), from: estimates.map(({ input }) => input) };
  },
});
