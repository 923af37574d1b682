import type { Context, NodeContext } from "../../core/context.ts";
import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { isRecord } from "../../core/value-path.ts";
import { distance, isPoint, type Point } from "../media/positions/points.ts";
import { fitHomography, type Homography, isInLine, spreadOf } from "./homography.ts";
import { mayHoldPositions, pointFrom } from "./positions.ts";

const MOST_MARKS = 256;
/** A mark that is further off than this share of the marks' spread was not merely measured roughly. */
const POOR_FIT = 0.05;
/** A velocity is carried to the floor by where it leads in this many seconds. */
const MOMENT = 1e-4;

const MARKS = { type: "list", of: { type: "list", of: { type: "number" } }, required: true } as const;
const PARAMS = {
  picture: {
    ...MARKS,
    summary: "Four or more marks on the floor, each as `[x, y]` in fractions of the frame.",
  },
  floor: { ...MARKS, summary: "The same marks in the same order, as `[x, y]` in metres or any other unit." },
  point: {
    type: "choice",
    choices: ["centre", "feet"],
    default: "centre",
    adjustable: true,
    summary:
      "What touches the floor: a position's own `x` and `y`, or the middle of the bottom of its `box`.",
  },
} as const;
type Params = ParamsOf<typeof PARAMS>;

interface Calibration {
  readonly toFloor: Homography;
  readonly isInPixels: boolean;
}
type CalibrateContext = Context<Params, object, Calibration>;

const marksIn = (written: Params["floor"]): Point[] => written.map((mark) => pointFrom(mark) as Point);

function checkMarks(param: "picture" | "floor", written: Params["floor"]): ParamMistake[] {
  const odd = written.findIndex((mark) => mark.length !== 2);
  if (odd >= 0)
    return [
      { param: `${param}.${odd}`, message: "A mark must be two numbers.", hint: "Write it like [0.2, 0.9]." },
    ];
  if (written.length < 4 || written.length > MOST_MARKS) {
    const message = `"${param}" takes from 4 to ${MOST_MARKS} marks, but has ${written.length}.`;
    return [{ param, message, hint: "Six or more, spread over the floor, also show how well they fit." }];
  }
  const marks = marksIn(written);
  const twin = marks.findIndex((mark, index) =>
    marks.slice(0, index).some((other) => distance(mark, other) === 0),
  );
  if (twin >= 0)
    return [
      { param: `${param}.${twin}`, message: "This mark is given twice.", hint: "Give each place once." },
    ];
  if (!marks.some((_, index) => isInLine(marks.toSpliced(index, 1)))) return [];
  const message = `The marks of "${param}" are in a line${isInLine(marks) ? "" : ", all but one"}.`;
  return [
    { param, message, hint: "It takes four of which no three are in a line, such as the stage's corners." },
  ];
}

function check(params: Params): ParamMistake[] {
  const mistakes = [...checkMarks("picture", params.picture), ...checkMarks("floor", params.floor)];
  if (mistakes.length > 0) return mistakes;
  const hint = "Give the same marks in both, in the same order.";
  const [picture, floor] = [marksIn(params.picture), marksIn(params.floor)];
  if (picture.length !== floor.length)
    return [
      {
        param: "floor",
        message: `"picture" has ${picture.length} marks, but "floor" has ${floor.length}.`,
        hint,
      },
    ];
  return picture.every(fitHomography(picture, floor))
    ? []
    : [{ param: "floor", message: "No camera could see these marks in this way.", hint }];
}

/** How far on the floor each mark lands from where it is said to be. */
function missesOf(picture: readonly Point[], floor: readonly Point[]): number[] {
  const toFloor = fitHomography(picture, floor);
  return picture.map((mark, index) => {
    const landed = toFloor(mark);
    return landed ? distance(landed, floor[index] as Point) : Infinity;
  });
}

function reportFit(picture: readonly Point[], floor: readonly Point[], context: NodeContext<Params>): void {
  if (picture.length === 4) {
    context.note("Four marks always fit exactly, even wrong ones. Add more to see how well they agree.");
    return;
  }
  const misses = missesOf(picture, floor);
  const worst = Math.max(...misses);
  const mean = misses.reduce((sum, miss) => sum + miss, 0) / misses.length;
  const [shownMean, shownWorst] = [mean, worst].map((miss) => Number(miss.toFixed(3)));
  const fit = `The ${misses.length} marks fit within ${shownMean} on average and ${shownWorst} at worst, in the floor's units.`;
  const tolerance = POOR_FIT * spreadOf(floor);
  if (worst <= tolerance) {
    context.note(fit);
    return;
  }
  // A wrong mark drags the others off too, so it shows best by how well they fit without it.
  const without = picture.map((_, index) =>
    Math.max(...missesOf(picture.toSpliced(index, 1), floor.toSpliced(index, 1))),
  );
  const least = Math.min(...without);
  const advice =
    picture.length > 5 && least <= tolerance
      ? `The others agree without mark ${without.indexOf(least) + 1}, so check that one.`
      : "Check their order and their measurements.";
  context.warn(`${fit} ${advice}`);
}

function standingPoint(position: Point & Record<string, unknown>, context: CalibrateContext): Point {
  if (context.params.point === "centre") return position;
  const { left, top, width, height } = isRecord(position.box)
    ? position.box
    : ({} as Record<string, unknown>);
  const feet = { x: Number(left) + Number(width) / 2, y: Number(top) + Number(height) };
  if (isPoint(feet)) return feet;
  context.warn('A position has no "box" to find its feet by, so its own x and y are used.');
  return position;
}

function placeOnFloor(
  position: Point & Record<string, unknown>,
  context: CalibrateContext,
): Point | undefined {
  const { toFloor, isInPixels } = context.resource;
  const { x, y } = standingPoint(position, context);
  if (isInPixels && x > 0 && x < 1 && y > 0 && y < 1)
    context.warn('"picture" seems to be in pixels. Divide it by the width and height of the frame.');
  const place = toFloor({ x, y });
  if (!place) {
    context.note("A position lies above the horizon, and so not on the floor. Such positions are left out.");
    return undefined;
  }
  const placed: Point & Record<string, unknown> = { ...position, ...place };
  const { vx, vy, trail } = position;
  if (typeof vx === "number" && typeof vy === "number") {
    const ahead = toFloor({ x: x + vx * MOMENT, y: y + vy * MOMENT }) ?? place;
    placed.vx = (ahead.x - place.x) / MOMENT;
    placed.vy = (ahead.y - place.y) / MOMENT;
  }
  if (Array.isArray(trail)) {
    // A trail has no boxes, so its feet are taken to be as far from each centre as they are now.
    placed.trail = trail.flatMap((step) => {
      const centre = pointFrom(step);
      const then = centre && toFloor({ x: centre.x + x - position.x, y: centre.y + y - position.y });
      return then ? [[then.x, then.y]] : [];
    });
  }
  return placed;
}

export const calibrate = defineOperator({
  name: "calibrate",
  summary: "Turns positions in a camera's picture into positions on the floor.",
  description:
    "Takes a position, a list of them, or a record with such lists, as `{ people }` and `{ tracks }` are. Emits the same value with each `x` and `y` on the floor, and says at the start how well the marks fit. See [The floor](floor.md#from-the-picture-to-the-floor).",
  example: {
    picture: [
      [0.1, 0.9],
      [0.9, 0.9],
      [0.7, 0.4],
      [0.3, 0.4],
    ],
    floor: [
      [0, 0],
      [8, 0],
      [8, 6],
      [0, 6],
    ],
    point: "feet",
  },
  params: PARAMS,
  input: "record",
  output: "input",
  stateless: true,
  check,
  open(context): Calibration {
    const [picture, floor] = [marksIn(context.params.picture), marksIn(context.params.floor)];
    reportFit(picture, floor, context);
    return { toFloor: fitHomography(picture, floor), isInPixels: spreadOf(picture) > 10 };
  },
  process(value: unknown, context: CalibrateContext): unknown {
    const placeAll = (list: unknown): unknown =>
      Array.isArray(list)
        ? list.flatMap((item) => (isPoint(item) ? (placeOnFloor(item, context) ?? []) : [item]))
        : list;
    if (isPoint(value)) return placeOnFloor(value, context);
    if (!mayHoldPositions(value, context)) return undefined;
    if (!isRecord(value)) return placeAll(value);
    return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, placeAll(member)]));
  },
});
