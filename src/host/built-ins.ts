import { deviceConnectors } from "../connectors/devices/index.ts";
import { logOperators } from "../connectors/logs/index.ts";
import { mediaConnectors } from "../connectors/media/index.ts";
import { oscOperators } from "../connectors/osc/index.ts";
import type { Operator } from "../core/operator.ts";
import { control } from "../operators/control.ts";
import { input } from "../operators/input.ts";
import { mediaOperators } from "../operators/media/index.ts";
import { signalOperators } from "../operators/signal/index.ts";

/** Every operator that a workflow can name without a module, under its manual's heading. */
export const BUILT_IN_GROUPS: Readonly<Record<string, readonly Operator[]>> = {
  Logs: logOperators,
  Signals: [input, ...signalOperators, control],
  OSC: oscOperators,
  "Video and audio": [...mediaConnectors, ...mediaOperators],
  Devices: deviceConnectors,
};

export const BUILT_INS: ReadonlyMap<string, Operator> = new Map(
  Object.values(BUILT_IN_GROUPS)
    .flat()
    .map((operator) => [operator.name as string, operator]),
);
