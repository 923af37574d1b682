import type { Operator } from "../../core/operator.ts";
import { monitor } from "./monitor/operator.ts";

export const deviceConnectors: readonly Operator[] = [monitor];
