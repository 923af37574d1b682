import { messageOf } from "../../core/errors.ts";

const LONGEST_STATE = 255;
/** What Home Assistant shows as unknown. */
const UNKNOWN = "None";
const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const FLAGS = new Map([
  ["on", true],
  ["true", true],
  ["1", true],
  ["off", false],
  ["false", false],
  ["0", false],
]);

export const CONTROL_TYPES = ["switch", "number", "select"] as const;
export const ENTITY_TYPES = ["sensor", "binary_sensor", ...CONTROL_TYPES] as const;

export type State = string | number | boolean;

/** Which states an entity can have. */
export interface Domain {
  readonly type: (typeof ENTITY_TYPES)[number];
  readonly unit?: string | undefined;
  readonly min?: number;
  readonly max?: number;
  readonly options?: readonly string[] | undefined;
}

export function isControl(type: string): boolean {
  return (CONTROL_TYPES as readonly string[]).includes(type);
}

function refuse(text: string, reason: string): never {
  throw new Error(`${JSON.stringify(text.slice(0, 60))} ${reason}`);
}

/** Reads a value or a command's text as a state, and throws if the entity cannot have it. */
export function readState(value: unknown, domain: Domain): State {
  const { type, unit, min = -Infinity, max = Infinity, options } = domain;
  if (!["string", "number", "boolean", "bigint"].includes(typeof value))
    throw new Error("a state is one number, text or boolean. Set `value` to the member to show");
  const text = String(value);
  if (text.length > LONGEST_STATE) refuse(text, `has more than ${LONGEST_STATE} characters`);
  if (type === "switch" || type === "binary_sensor")
    return FLAGS.get(text.toLowerCase()) ?? refuse(text, "is neither on nor off");
  if (type === "select")
    return (options?.includes(text) ?? true) ? text : refuse(text, "is not one of the options");
  if (type === "sensor" && unit === undefined) return text;
  const number = Number(text);
  if (!DECIMAL.test(text) || !Number.isFinite(number)) refuse(text, "is not a number");
  return number >= min && number <= max ? number : refuse(text, `is not between ${min} and ${max}`);
}

/** The text that shows a value in Home Assistant. A missing reading is shown as unknown. */
export function stateText(value: unknown, domain: Domain): string {
  if (value === null || (typeof value === "number" && !Number.isFinite(value))) return UNKNOWN;
  const state = readState(value, domain);
  if (typeof state === "boolean") return state ? "ON" : "OFF";
  return String(state);
}

export function stateMistake(value: unknown, domain: Domain): string | undefined {
  try {
    readState(value, domain);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
