import type { Operator } from "../../core/operator.ts";

export const signalOperators: readonly Operator[] = [];
