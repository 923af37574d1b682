import type { Operator } from "../../core/operator.ts";

export const logOperators: readonly Operator[] = [];
