import type { Operator } from "../core/operator.ts";

export const peopleConnectors: readonly Operator[] = [];
