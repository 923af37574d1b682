import type { Operator } from "../../core/operator.ts";
import { calibrate } from "../floor/calibrate.ts";
import { zones } from "../floor/zones.ts";
import { cues } from "./cues.ts";
import { ramp } from "./ramp.ts";
import { states } from "./states.ts";
import { count, latch, toggle } from "./switches.ts";
import { debounce, delay } from "./waiting.ts";

export const showOperators: readonly Operator[] = [
  ramp,
  cues,
  states,
  count,
  toggle,
  latch,
  debounce,
  delay,
  calibrate,
  zones,
];
