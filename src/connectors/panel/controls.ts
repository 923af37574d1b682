import type { Kind } from "../../core/kinds.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { ParamError, readEntry } from "../nested-params.ts";

const MOST_CONTROLS = 200;
const MOST_CUES = 2_000;
const MOST_TOUCHES = 16;
const COLOR = /^#[\da-f]{6}$/i;

/** The port that counts phones. */
export const PHONES_PORT = "phones";

const SHOWN = {
  type: { type: "string", required: true, summary: "What kind of control it is." },
  label: { type: "string", summary: "Its text on the page." },
  color: { type: "string", summary: "Its colour on the page." },
} as const;
const SENDS = { ...SHOWN, as: { type: "string", summary: "A path to put its value at." } } as const;
const HELD = { ...SENDS, value: { type: "any", summary: "Its value until it is first moved." } } as const;
const UNIT = { type: "string", summary: "Shown after its number." } as const;

const OPTIONS = {
  button: { ...SENDS, send: { type: "any", summary: "What a press emits." } },
  toggle: HELD,
  fader: {
    ...HELD,
    min: { type: "number", default: 0, summary: "Its lowest value." },
    max: { type: "number", default: 1, summary: "Its highest value." },
    step: { type: "number", min: Number.MIN_VALUE, summary: "The distance between its values." },
    unit: UNIT,
  },
  xy: HELD,
  color: HELD,
  cues: {
    ...SENDS,
    list: { type: "list", of: { type: "any" }, required: true, summary: "The cues' names." },
  },
  readout: {
    ...SHOWN,
    unit: UNIT,
    digits: { type: "number", integer: true, min: 0, max: 10, summary: "Digits after the point." },
  },
  touch: SHOWN,
  motion: SHOWN,
} as const;

export type ControlType = keyof typeof OPTIONS;

const KINDS: Readonly<Partial<Record<ControlType, Kind>>> = {
  button: "any",
  toggle: "boolean",
  fader: "number",
  color: "text",
};

export interface Control {
  readonly name: string;
  readonly type: ControlType;
  readonly label: string;
  readonly color?: string;
  readonly as?: string;
  /** Present on the controls that hold a value, which all phones share. */
  readonly value?: unknown;
  readonly send?: unknown;
  readonly min?: number;
  readonly max?: number;
  readonly step?: number;
  readonly unit?: string;
  readonly digits?: number;
  readonly list?: readonly string[];
}

export function holdsValue(control: Control): boolean {
  return control.value !== undefined;
}

function isBetween(value: unknown, min: number, max: number): value is number {
  return typeof value === "number" && value >= min && value <= max;
}

function pointOf(value: unknown): { x: number; y: number } | undefined {
  const [x, y] = [ownMember(value, "x"), ownMember(value, "y")];
  return isBetween(x, 0, 1) && isBetween(y, 0, 1) ? { x, y } : undefined;
}

function touchesOf(value: unknown): unknown {
  if (!Array.isArray(value) || value.length > MOST_TOUCHES) return undefined;
  const touches = value.map((touch) => ({ id: ownMember(touch, "id"), ...pointOf(touch) }));
  return touches.every(({ id, x }) => Number.isSafeInteger(id) && x !== undefined) ? { touches } : undefined;
}

/** A phone that lacks a sensor gives null for it. */
function motionOf(value: unknown): unknown {
  const vector = (name: string, axes: readonly string[]): unknown => {
    const numbers = axes.map((axis) => [axis, ownMember(ownMember(value, name), axis)]);
    return numbers.every(([, number]) => Number.isFinite(number)) ? Object.fromEntries(numbers) : null;
  };
  const angles = ["alpha", "beta", "gamma"];
  const motion = {
    acceleration: vector("acceleration", ["x", "y", "z"]),
    rotation: vector("rotation", angles),
    orientation: vector("orientation", angles),
  };
  return Object.values(motion).some(Boolean) ? motion : undefined;
}

/** What a control makes of a value from a phone, a file or the workflow, or nothing if it cannot take it. */
export function valueFor(control: Control, value: unknown): unknown {
  const { name, type, min = 0, max = 1, send = name, list } = control;
  switch (type) {
    case "button":
      return send;
    case "toggle":
      return typeof value === "boolean" ? value : undefined;
    case "fader":
      return isBetween(value, min, max) ? value : undefined;
    case "xy":
      return pointOf(value);
    case "color":
      return typeof value === "string" && COLOR.test(value) ? value.toLowerCase() : undefined;
    case "cues":
      return list?.includes(value as string) ? { cue: value } : undefined;
    case "touch":
      return touchesOf(value);
    case "motion":
      return motionOf(value);
    default:
      return undefined;
  }
}

export function describeValues({ type, min, max }: Control): string {
  if (type === "fader") return `a number from ${min} to ${max}`;
  if (type === "xy") return "{ x, y }, each from 0 to 1";
  return type === "color" ? 'a colour such as "#ff8800"' : "true or false";
}

/** The value as it leaves the control's port. */
export function wrapped({ as }: Control, value: unknown): unknown {
  return (as?.split(".") ?? []).reduceRight((inner, name) => ({ [name]: inner }), value);
}

function cueNames(name: string, list: readonly unknown[]): string[] {
  const names = list.map((cue) => (isRecord(cue) ? cue.name : cue));
  if (names.length > MOST_CUES || names.some((cue) => typeof cue !== "string" && typeof cue !== "number")) {
    throw new ParamError(
      "controls",
      `The list of "${name}" must be at most ${MOST_CUES} names, or cues that have names.`,
    );
  }
  return names.map(String);
}

function controlOf(name: string, written: unknown): Control {
  const refuse = (message: string, hint?: string): ParamError => new ParamError("controls", message, hint);
  if (!/^\p{L}[\p{L}\p{N}_-]{0,99}$/u.test(name) || name === PHONES_PORT) {
    const rule = `A name starts with a letter, has no space or dot, and is not "${PHONES_PORT}"`;
    throw refuse(`"${name}" cannot name a control.`, `${rule}. Put other text in "label".`);
  }
  const entry = isRecord(written) ? written : { type: written };
  const type = String(entry.type ?? "") as ControlType;
  if (!Object.hasOwn(OPTIONS, type))
    throw refuse(`"${name}" needs a known type.`, suggest(type, Object.keys(OPTIONS)));
  const options = readEntry("controls", name, entry, OPTIONS[type]) as Partial<Control>;
  const { min = 0, max = 1, color, as, list } = options;
  if (min >= max) throw refuse(`The "min" of "${name}" must be below its "max".`);
  if (color !== undefined && !COLOR.test(color))
    throw refuse(`The color of "${name}" must be like "#ff8800".`);
  if (as?.split(".").includes("")) throw refuse(`The "as" of "${name}" must be a path such as spot.dimmer.`);
  const initial = ownMember({ toggle: false, fader: min, xy: { x: 0.5, y: 0.5 }, color: "#ffffff" }, type);
  const label = options.label ?? name.replace(/[_-]/g, " ").replace(/^./u, (first) => first.toUpperCase());
  const control: Control = { ...options, name, type, label, list: list && cueNames(name, list) };
  if (initial === undefined) return control;
  const value = valueFor(control, options.value === undefined ? initial : options.value);
  if (value === undefined) throw refuse(`The value of "${name}" must be ${describeValues(control)}.`);
  return { ...control, value };
}

/** Throws a `ParamError` for the first mistake. */
export function controlsOf(written: Readonly<Record<string, unknown>>): Map<string, Control> {
  const entries = Object.entries(written);
  if (entries.length === 0 || entries.length > MOST_CONTROLS) {
    throw new ParamError(
      "controls",
      `A panel has from 1 to ${MOST_CONTROLS} controls.`,
      "Write one like go: button.",
    );
  }
  return new Map(entries.map(([name, entry]) => [name, controlOf(name, entry)]));
}

/** It is asked before the controls are checked, so it takes them as they are written. */
export function portsOf(written: Readonly<Record<string, unknown>>): Record<string, Kind> {
  const ports = Object.entries(written).flatMap(([name, entry]): [string, Kind][] => {
    const type = String(ownMember(entry, "type") ?? entry);
    const kind =
      ownMember(entry, "as") === undefined ? (ownMember(KINDS, type) as Kind | undefined) : undefined;
    return type === "readout" ? [] : [[name, kind ?? "record"]];
  });
  return { ...Object.fromEntries(ports), [PHONES_PORT]: "number" };
}
