import { MistakeError } from "../../core/errors.ts";
import { formatDuration, type Micros, SECOND } from "../../core/time.ts";
import type { Recording } from "./scan.ts";

export interface PlayOptions {
  /** How much to skip, counted from the first object. */
  readonly start?: Micros;
  /** How many times to play, which may be `Infinity`. */
  readonly passes?: number;
}

export interface Span {
  readonly from: Micros;
  readonly passes: number;
  /** How much later each pass is than the one before. */
  readonly period: Micros;
}

export function spanToPlay(recording: Recording, { start = 0, passes = 1 }: PlayOptions): Span {
  const { file, objects, earliest, latest, manifest, contents, channels } = recording;
  if (objects === 0) return { from: 0, passes: 1, period: 0 };
  const from = earliest + start;
  if (from > latest) {
    throw new MistakeError({
      message: `Its objects span ${formatDuration(latest - earliest)}, so there is none after ${formatDuration(start)}.`,
      hint: "Give an earlier --start.",
      location: { file },
    });
  }
  // A pass follows the last object after the busiest port's usual interval, so that a steady sensor keeps its beat.
  const counts = new Map<string, number>();
  for (const [id, { topic }] of channels)
    counts.set(topic, (counts.get(topic) ?? 0) + (contents.counts.get(id) ?? 0));
  const intervals = Math.max(1, Math.max(...counts.values()) - 1);
  const step = latest > earliest ? Math.max(1, Math.round((latest - earliest) / intervals)) : SECOND;
  return { from, passes, period: Math.max(latest + step, manifest.end ?? latest) - from };
}
