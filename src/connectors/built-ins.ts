import type { Operator } from "../core/operator.ts";
import { control } from "../operators/control.ts";
import { input } from "../operators/input.ts";
import { mediaOperators } from "../operators/media/index.ts";
import { showOperators } from "../operators/show/index.ts";
import { signalOperators } from "../operators/signal/index.ts";
import { deviceConnectors } from "./devices.ts";
import { linkConnectors } from "./links.ts";
import { logOperators } from "./logs/index.ts";
import { mediaConnectors } from "./media/index.ts";
import { oscOperators } from "./osc/index.ts";
import { peopleConnectors } from "./people.ts";
import { robotConnectors } from "./robots.ts";
import { stageConnectors } from "./stage.ts";

/** Every operator that a workflow can name without a module, under its manual's heading. */
export const BUILT_IN_GROUPS: Readonly<Record<string, readonly Operator[]>> = {
  Logs: logOperators,
  Signals: [input, ...signalOperators, control],
  "Cues and states": showOperators,
  "Lights and screens": stageConnectors,
  OSC: oscOperators,
  "Video and audio": [...mediaConnectors, ...mediaOperators],
  People: peopleConnectors,
  Devices: deviceConnectors,
  "Web, serial and schedules": linkConnectors,
  Robots: robotConnectors,
};

export const BUILT_INS: ReadonlyMap<string, Operator> = new Map(
  Object.values(BUILT_IN_GROUPS)
    .flat()
    .map((operator) => [operator.name as string, operator]),
);
