import type { Operator } from "../core/operator.ts";

export const linkConnectors: readonly Operator[] = [];
