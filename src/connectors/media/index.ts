import type { Operator } from "../../core/operator.ts";

export const mediaConnectors: readonly Operator[] = [];
