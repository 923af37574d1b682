import type { Operator } from "../core/operator.ts";
import { bagIn } from "./ros/bag/bag-in.ts";
import { rosIn, rosOut } from "./ros/bridge/operators.ts";

export const robotConnectors: readonly Operator[] = [bagIn, rosIn, rosOut];
