import { formatDuration, type Micros, SECOND } from "../core/time.ts";
import type { Side } from "./side.ts";

/** An input that is in fewer results than this share of its objects, or of the lead's, has hardly matched. */
const NEXT_TO_NOTHING = 0.01;
/** How many objects a live input and the lead must each have had before their not matching is remarked on. */
const ENOUGH_TO_TELL = 10;
const UNIT_MIX_UPS = [
  [1e3, "milliseconds read as seconds"],
  [1e6, "microseconds read as seconds"],
  [1e9, "nanoseconds read as seconds"],
] as const;

export function isEarlyMismatch(lead: Side, side: Side): boolean {
  const settled = lead.counts.used + lead.counts.unused;
  return side.matches === 0 && Math.min(settled, side.counts.received) >= ENOUGH_TO_TELL;
}

export function isFinalMismatch(lead: Side, side: Side): boolean {
  if (lead.counts.received === 0) return false;
  if (side.counts.received === 0) return lead.counts.used === 0 && !side.isOptional;
  return side.matches < NEXT_TO_NOTHING * Math.min(lead.counts.received, side.counts.received);
}

/** Gives the time ranges of the lead and of the inputs that do not match it, and the likeliest cause. */
export function describeMismatch(lead: Side, sides: readonly Side[], isLive: boolean): string {
  const amount = sides.every((side) => side.matches === 0) ? "Nothing" : "Next to nothing";
  const names = sides.map((side) => `"${side.name}"`).join(" or ");
  const causes = sides.flatMap((side) => likelyCause(lead, side, isLive) ?? []);
  if (causes.length === 0) {
    const windows = [...new Set(sides.map((side) => formatDuration(side.window)))].join(", ");
    causes.push(`The window (${windows}) may be too narrow, or the keys may differ.`);
  }
  const ranges = [lead, ...sides].map(describeRange).join("; ");
  return `${amount} from ${names} matched "${lead.name}": ${ranges}. ${causes.join(" ")}`;
}

function describeRange({ name, counts, earliestTime, latestTime }: Side): string {
  if (counts.received === 0) return `"${name}" has no objects`;
  const objects = counts.received === 1 ? "1 object" : `${counts.received} objects`;
  return `"${name}" has ${objects} from ${earliestTime / SECOND} s to ${latestTime / SECOND} s`;
}

function likelyCause(lead: Side, side: Side, isLive: boolean): string | undefined {
  if (side.counts.received === 0) return `Check the source of "${side.name}", or make it optional.`;
  const [small, large] = Math.abs(middle(lead)) < Math.abs(middle(side)) ? [lead, side] : [side, lead];
  // Clocks that start at different zeros can differ by any factor, but then their spans do not.
  const spanRatio = span(small) > 0 && span(large) > 0 ? span(large) / span(small) : undefined;
  for (const [factor, example] of UNIT_MIX_UPS) {
    if (isAbout(middle(large) / middle(small), factor, 3) && isAbout(spanRatio ?? factor, factor, 30)) {
      const times = `The times of "${large.name}" are about ${factor.toLocaleString("en")} times those of "${small.name}"`;
      return `${times}, so one has the wrong unit (such as ${example}): set its \`unit\`.`;
    }
  }
  if (isLive && Math.min(lead.counts.received, side.counts.received) < ENOUGH_TO_TELL) return undefined;
  // Live inputs are both at the present, whenever each began. Logs more likely began together.
  const offset = isLive ? side.latestTime - lead.latestTime : side.earliestTime - lead.earliestTime;
  const overlap = Math.min(lead.latestTime, side.latestTime) - Math.max(lead.earliestTime, side.earliestTime);
  const usualGap = Math.max(span(lead) / lead.counts.received, span(side) / side.counts.received);
  if (Math.abs(offset) < side.window || (overlap > 0 && Math.abs(offset) < 2 * usualGap)) return undefined;
  // Where the newest objects came as far apart as their times are, the clocks agree.
  const silence = (side.latestEnteredAt ?? Number.NaN) - (lead.latestEnteredAt ?? Number.NaN);
  if (Math.abs(offset - silence) < Math.max(side.window, Math.abs(offset) / 10)) {
    const [silent, other] = silence < 0 ? [side, lead] : [lead, side];
    return `"${silent.name}" has gone silent, while "${other.name}" goes on.`;
  }
  const gap = `${formatDuration(Math.abs(offset))} ${offset > 0 ? "ahead of" : "behind"}`;
  const remedy = isLive
    ? "set the two clocks alike"
    : `an \`offset\` of ${-offset / SECOND}s would line them up`;
  return `The clock of "${side.name}" seems to be ${gap} that of "${lead.name}": ${remedy}.`;
}

function middle(side: Side): Micros {
  return (side.earliestTime + side.latestTime) / 2;
}

function span(side: Side): Micros {
  return side.latestTime - side.earliestTime;
}

function isAbout(ratio: number, factor: number, tolerance: number): boolean {
  return ratio > factor / tolerance && ratio < factor * tolerance;
}
