import type { Operator } from "../../core/operator.ts";

export const deviceConnectors: readonly Operator[] = [];
