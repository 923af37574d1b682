import { defineOperator } from "../../core/operator.ts";
import { AREA_PARAM, checkArea } from "../../operators/floor/area.ts";
import { checkPatch } from "../dmx/check-patch.ts";
import { patchAccess, SETS_LEVELS } from "../dmx/operators.ts";
import { PATCH_PARAMS } from "../dmx/params.ts";
import { LISTEN_HOST_PARAM, PORT } from "../shared-params.ts";

const UNIVERSE = { type: "number", integer: true, min: 0, max: 63_999, default: 1 } as const;

export const floorView = defineOperator({
  name: "floor-view",
  summary: "Shows the lights on a floor plan, in a browser.",
  description:
    "It takes the looks and the fixtures that `sacn-out` takes, makes the same DMX levels of them, and draws what " +
    "the fixtures would do with those. A value with positions, such as `{ x, y }` or `{ people }`, is drawn as " +
    "marks. See [Lights](lights.md#the-floor-view).",
  example: { area: [8, 6], fixtures: { wash: { type: "rgb", at: 1, position: [4, 3, 5] } } },
  params: {
    port: { ...PORT, default: 0, summary: "The port to serve on. 0 takes any free one." },
    host: LISTEN_HOST_PARAM,
    area: { ...AREA_PARAM, default: [8, 6], summary: "The floor's `[width, depth]`, in metres." },
    marksIn: {
      type: "choice",
      choices: ["fractions", "metres"],
      default: "fractions",
      summary: "Whether the positions of marks are fractions of `area`, or metres.",
    },
    universe: { ...UNIVERSE, summary: "The universe of the fixtures that name none." },
    ...PATCH_PARAMS,
  },
  check: (params) => [...checkPatch(params, UNIVERSE), ...checkArea(params.area)],
  access: patchAccess,
  open: async (context) => (await import("./view.ts")).openFloorView(context),
  ...SETS_LEVELS,
});
