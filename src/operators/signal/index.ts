import type { Operator } from "../../core/operator.ts";
import { aggregate } from "./aggregate.ts";
import { filter, map, pick, route } from "./choosing.ts";
import { signal, timer } from "./generators.ts";
import { clamp, scale, smooth, threshold } from "./numbers.ts";
import { cooldown, onChange, throttle, timeout } from "./pacing.ts";

export const signalOperators: readonly Operator[] = [
  timer,
  signal,
  pick,
  map,
  filter,
  route,
  scale,
  clamp,
  smooth,
  threshold,
  onChange,
  cooldown,
  throttle,
  timeout,
  aggregate,
];
