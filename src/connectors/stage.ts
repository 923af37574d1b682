import type { Operator } from "../core/operator.ts";
import { aim } from "./dmx/aim.ts";
import { artnetIn, artnetOut, sacnIn, sacnOut } from "./dmx/operators.ts";
import { floorView } from "./floor-view/operator.ts";
import { monitor } from "./monitor/operator.ts";
import { panel, panelOut } from "./panel/operators.ts";

export const stageConnectors: readonly Operator[] = [
  sacnOut,
  artnetOut,
  sacnIn,
  artnetIn,
  aim,
  floorView,
  panel,
  panelOut,
  monitor,
];
