import type { Operator } from "../../core/operator.ts";

export const mediaOperators: readonly Operator[] = [];
