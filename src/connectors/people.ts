import type { Operator } from "../core/operator.ts";
import { people, pose } from "./people/operators.ts";
import { psnIn, psnOut, tuioIn, tuioOut } from "./trackers/operators.ts";

export const peopleConnectors: readonly Operator[] = [people, pose, tuioIn, tuioOut, psnIn, psnOut];
