import type { Color } from "../../operators/media/color.ts";

/** What each colour of LED looks like at full. */
export const EMITTER_COLORS: Readonly<Record<string, Color>> = {
  red: [255, 0, 0],
  green: [0, 255, 0],
  blue: [0, 0, 255],
  white: [255, 255, 255],
  warmwhite: [255, 214, 170],
  coldwhite: [220, 235, 255],
  amber: [255, 150, 0],
  lime: [190, 255, 0],
  indigo: [75, 0, 255],
  uv: [70, 0, 160],
};

export const FILTER_ROLES = ["cyan", "magenta", "yellow"] as const;

/** Two levels of a channel, as fractions of its whole scale, so that they hold at any number of bits. */
export type Span = readonly [from: number, to: number];

/** A part of a channel's scale that does one thing, such as a slot of a wheel. */
export interface Choice {
  readonly span: Span;
  readonly names: readonly string[];
  readonly color?: Color;
  readonly shutter?: "open" | "closed";
}

export interface FixtureChannel {
  readonly name: string;
  /** Where its bytes are, from the fixture's address, with the high byte first. */
  readonly offsets: readonly number[];
  /** `pan`, `tilt`, `dimmer`, or the colour of an LED or a filter. */
  readonly role?: string;
  /** The part of the scale that does the role, from least to most. */
  readonly span: Span;
  /** The level that gives no light, where that lies outside `span`. */
  readonly off?: number;
  /** The degrees at the two ends of `span`. */
  readonly angles?: Span;
  readonly initial: number;
  readonly choices: readonly Choice[];
  /** It belongs to one pixel or group of pixels, and not to the whole fixture. */
  readonly isCell?: boolean;
}

/** A model of fixture, in one of its modes. */
export interface FixtureType {
  readonly name: string;
  /** How many DMX channels it takes. */
  readonly size: number;
  readonly channels: readonly FixtureChannel[];
  /** The width of its beam, in degrees. */
  readonly beam?: number;
}

/** `Gobo Rotation`, `goboRotation` and `gobo-rotation` are one name. */
export function plainName(name: string): string {
  return name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
}

export function middleOf([from, to]: Span): number {
  return (from + to) / 2;
}

export const DEFAULT_ANGLES: Readonly<Record<"pan" | "tilt", Span>> = { pan: [0, 540], tilt: [0, 270] };

const ROLES = new Set(["pan", "tilt", "dimmer", ...Object.keys(EMITTER_COLORS), ...FILTER_ROLES]);

/** A type from its channels' names, in order. `NAME fine` is the low byte of `NAME`, and null is unused. */
export function typeFromNames(name: string, names: readonly (string | null)[]): FixtureType {
  const plain = names.map((written) => plainName(written ?? ""));
  const repeated = names.find((written, offset) => written && plain.indexOf(plainName(written)) !== offset);
  if (repeated) throw new Error(`it has two channels named "${repeated}"`);
  const hasDimmer = plain.includes("dimmer");
  const channels = names.flatMap((written, offset): FixtureChannel[] => {
    const key = plainName(written ?? "");
    if (!written || (key.endsWith("fine") && plain.includes(key.slice(0, -4)))) return [];
    const fine = plain.indexOf(`${key}fine`);
    const angles = key === "pan" || key === "tilt" ? DEFAULT_ANGLES[key] : undefined;
    // Behind a dimmer the colour starts white, so that the dimmer alone gives light.
    const startsFull = hasDimmer && ["red", "green", "blue"].includes(key);
    return [
      {
        name: written,
        offsets: fine < 0 ? [offset] : [offset, fine],
        role: ROLES.has(key) ? key : undefined,
        span: [0, 1],
        angles,
        initial: angles ? 0.5 : Number(startsFull),
        choices: [],
      },
    ];
  });
  return { name, size: names.length, channels };
}

export const GENERIC_TYPES: Readonly<Record<string, readonly string[]>> = {
  dimmer: ["dimmer"],
  rgb: ["red", "green", "blue"],
  rgbw: ["red", "green", "blue", "white"],
  head: ["pan", "pan fine", "tilt", "tilt fine", "dimmer", "red", "green", "blue"],
};
