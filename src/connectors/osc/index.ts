import type { Operator } from "../../core/operator.ts";

export const oscOperators: readonly Operator[] = [];
