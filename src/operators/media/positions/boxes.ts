import { isRecord } from "../../../core/value-path.ts";
import type { Box } from "./points.ts";

export function isBox(value: unknown): value is Box {
  return isRecord(value) && [value.left, value.top, value.width, value.height].every(Number.isFinite);
}

export function boxAround(x: number, y: number, width: number, height: number): Box {
  return { left: x - width / 2, top: y - height / 2, width, height };
}

export function areaOf({ width, height }: Box): number {
  return width * height;
}

export function sharedArea(a: Box, b: Box): number {
  const across = Math.min(a.left + a.width, b.left + b.width) - Math.max(a.left, b.left);
  const down = Math.min(a.top + a.height, b.top + b.height) - Math.max(a.top, b.top);
  return across > 0 && down > 0 ? across * down : 0;
}

/** Intersection over union, from 0 to 1. */
export function overlap(a: Box, b: Box): number {
  const shared = sharedArea(a, b);
  return shared && shared / (areaOf(a) + areaOf(b) - shared);
}

export const WHOLE_FRAME: Box = { left: 0, top: 0, width: 1, height: 1 };

/** The part that lies within the frame. Its sides are 0 if none does. */
export function withinFrame(box: Box): Box {
  const clamp = (share: number): number => Math.max(0, Math.min(1, share));
  const [left, top] = [clamp(box.left), clamp(box.top)];
  return { left, top, width: clamp(box.left + box.width) - left, height: clamp(box.top + box.height) - top };
}
