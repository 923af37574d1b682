import type { Operator } from "../core/operator.ts";
import { artnetOut, sacnOut } from "./dmx/operators.ts";
import { monitor } from "./monitor/operator.ts";

export const stageConnectors: readonly Operator[] = [sacnOut, artnetOut, monitor];
