import type { Operator } from "../../core/operator.ts";

export const showOperators: readonly Operator[] = [];
