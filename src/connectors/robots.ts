import type { Operator } from "../core/operator.ts";
import { bagIn } from "./ros/bag/bag-in.ts";

export const robotConnectors: readonly Operator[] = [bagIn];
