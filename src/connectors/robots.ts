import type { Operator } from "../core/operator.ts";

export const robotConnectors: readonly Operator[] = [];
