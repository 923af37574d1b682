import type { Micros } from "../../core/time.ts";
import { isRecord, ownMember, setMember } from "../../core/value-path.ts";
import { isList } from "../expression/values.ts";
import { type Color, luma, parseColor } from "../media/color.ts";

/** Each bends the time that has passed, and not its share, so that round times give round levels. */
const CURVES = {
  linear: (passed) => passed,
  "ease-in": (passed, span) => (passed * passed) / span,
  "ease-out": (passed, span) => span - ((span - passed) * (span - passed)) / span,
  "ease-in-out": (passed, span) => (passed * passed * (3 * span - 2 * passed)) / (span * span),
} satisfies Record<string, (passed: Micros, span: Micros) => number>;

export type Curve = keyof typeof CURVES;
export const CURVE_NAMES = Object.keys(CURVES) as Curve[];

export interface FadeTiming {
  readonly up: Micros;
  readonly down: Micros;
  readonly curve: Curve;
}

/** Plain data, so that a fade can be saved half-way. */
export interface Fade extends FadeTiming {
  readonly from: unknown;
  readonly to: unknown;
  readonly start: Micros;
}

type Blend = (passed: Micros) => unknown;

interface Course {
  readonly blend: Blend;
  /** How long the slowest member takes. */
  readonly length: Micros;
  /** Whether some member changes at the very start. */
  readonly jumps: boolean;
}

const HEX = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

/** Only text that starts with `#` is a colour here, since "add" and "123" are not meant as one. */
export function colorOf(value: unknown): Color | undefined {
  return typeof value === "string" && value.startsWith("#") ? parseColor(value) : undefined;
}

function planCourse(fade: Fade): Course {
  const curve = CURVES[fade.curve];
  let length = 0;
  let jumps = false;

  const jumpTo = (to: unknown): Blend => {
    jumps = true;
    return () => to;
  };
  const moveTo = (to: unknown, rises: boolean, between: (part: number, span: Micros) => unknown): Blend => {
    const span = rises ? fade.up : fade.down;
    if (span === 0) return jumpTo(to);
    length = Math.max(length, span);
    return (passed) => (passed >= span ? to : between(curve(passed, span), span));
  };
  const blendOf = (from: unknown, to: unknown): Blend => {
    if (from === to || Object.is(from, to)) return () => to;
    if (typeof from === "number" && typeof to === "number" && Number.isFinite(to - from))
      return moveTo(to, to > from, (part, span) => from + ((to - from) * part) / span);
    if (isList(from) && isList(to)) {
      const items = Array.from(to, (item, index) => blendOf(from[index], item));
      return (passed) => items.map((item) => item(passed));
    }
    if (isRecord(from) && isRecord(to) && !isList(to)) {
      const members = Object.keys(to).map(
        (name) => [name, blendOf(ownMember(from, name), to[name])] as const,
      );
      return (passed) => {
        const record: Record<string, unknown> = {};
        for (const [name, member] of members) setMember(record, name, member(passed));
        return record;
      };
    }
    const [first, last] = [colorOf(from), colorOf(to)];
    if (!first || !last) return jumpTo(to);
    const hex = (index: 0 | 1 | 2, part: number, span: Micros): string | undefined =>
      HEX[Math.round(first[index] + ((last[index] - first[index]) * part) / span)];
    return moveTo(
      to,
      luma(...last) >= luma(...first),
      (part, span) => `#${hex(0, part, span)}${hex(1, part, span)}${hex(2, part, span)}`,
    );
  };
  const blend = blendOf(fade.from, fade.to);
  return { blend, length, jumps };
}

/** A look may have thousands of members, which are matched up and parsed once and not at each step. */
const courses = new WeakMap<Fade, Course>();

function courseOf(fade: Fade): Course {
  let course = courses.get(fade);
  if (!course) {
    course = planCourse(fade);
    courses.set(fade, course);
  }
  return course;
}

export function endOf(fade: Fade): Micros {
  return fade.start + courseOf(fade).length;
}

/** Whether a result is due at the fade's start, because some or all of it takes no time. */
export function startsWithJump(fade: Fade): boolean {
  const { jumps, length } = courseOf(fade);
  return jumps || length === 0;
}

export function levelAt(fade: Fade, time: Micros): unknown {
  return time >= endOf(fade) ? fade.to : courseOf(fade).blend(time - fade.start);
}

/** When the first result after `time` is due, or `Infinity` if the fade is over by then. */
export function stepAfter(fade: Fade, time: Micros, every: Micros): Micros {
  const end = endOf(fade);
  if (time >= end) return Infinity;
  return Math.min(end, fade.start + (Math.floor((time - fade.start) / every) + 1) * every);
}
