import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { AREA_PARAM, checkArea } from "../../operators/floor/area.ts";
import { pointsIn } from "../../operators/media/positions/points.ts";
import { DEFAULT_ANGLES, middleOf, type Span } from "./fixture-type.ts";
import { type Pose, type Position, poseTowards, type Rigging } from "./geometry.ts";
import { RIGGING_PARAMS } from "./params.ts";

const ANGLES = { type: "list", of: { type: "number", min: -3_600, max: 3_600 } } as const;

const PARAMS = {
  position: { ...RIGGING_PARAMS.position, required: true, adjustable: true },
  area: {
    ...AREA_PARAM,
    summary: "The floor's `[width, depth]` in metres, where positions come as fractions of it.",
  },
  height: {
    type: "number",
    default: 0,
    adjustable: true,
    summary: "How far above the floor to aim, in metres.",
  },
  mount: RIGGING_PARAMS.mount,
  facing: { ...RIGGING_PARAMS.facing, adjustable: true },
  invert: RIGGING_PARAMS.invert,
  pan: { ...ANGLES, default: DEFAULT_ANGLES.pan, summary: "The degrees at the two ends of the head's pan." },
  tilt: { ...ANGLES, default: DEFAULT_ANGLES.tilt, summary: "The degrees at the two ends of its tilt." },
  fixture: { type: "string", summary: "Emits `{ NAME: { pan, tilt } }`, for one of a node's `fixtures`." },
} as const;

function check(params: ParamsOf<typeof PARAMS>): ParamMistake[] {
  const mistakes = checkArea(params.area);
  if (params.position.length !== 3) {
    const hint = "Write [x, y, height], in metres.";
    mistakes.push({ param: "position", message: '"position" needs three numbers.', hint });
  }
  for (const param of ["pan", "tilt"] as const) {
    const [from = 0, to = 0] = params[param];
    if (params[param].length === 2 && from < to) continue;
    mistakes.push({
      param,
      message: `"${param}" needs two angles that rise.`,
      hint: "Write it like [0, 540].",
    });
  }
  return mistakes;
}

export const aim = defineOperator<typeof PARAMS, { last: Pose }>({
  name: "aim",
  summary: "Turns a point on the floor into the pan and tilt of a moving head.",
  description:
    "Takes `{ x, y }`, or the first position of a value such as `{ people }`, and emits `{ pan, tilt }` in " +
    "degrees. Of the poses that hit the point, it takes the one that is quickest to reach from the last. " +
    "With no position it emits nothing, so the head stays where it is.",
  example: { position: [4, 0, 5], area: [8, 6] },
  params: PARAMS,
  check,
  output: "record",
  process(value, { params, state, warn }): unknown {
    if (typeof value !== "object") throw new Error("expected a position such as { x, y }, or a list of them");
    const [point] = pointsIn(value);
    if (!point) return undefined;
    const rigging: Rigging = { ...params, pan: params.pan as Span, tilt: params.tilt as Span };
    const [width = 1, depth = 1] = params.area ?? [];
    const [x, y, height] = params.position as Position;
    const direction: Position = [point.x * width - x, point.y * depth - y, params.height - height];
    const last = state.last ?? { pan: middleOf(rigging.pan), tilt: middleOf(rigging.tilt) };
    const { pan, tilt, miss } = poseTowards(rigging, direction, last);
    if (miss > 0.01) warn("a point is beyond the head's reach, so it aims as near as it can");
    state.last = { pan, tilt };
    return params.fixture === undefined ? { pan, tilt } : { [params.fixture]: { pan, tilt } };
  },
});
