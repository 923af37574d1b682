import type { ParamSpec, ParamSpecs, Params, ParamType } from "../core/params.ts";
import { suggest } from "../core/suggest.ts";
import { parseDuration } from "../core/time.ts";
import { isPlainRecord, setMember } from "../core/value-path.ts";
import { isAnnotation, NODE_KEYS } from "./keys.ts";
import { LIMITS } from "./limits.ts";
import { Mistakes, Place } from "./place.ts";
import { DURATION_HINT, describe, likelyName, reportRespelt, suggestKey } from "./read.ts";
import { type Environment, expandVariables, typedFromText } from "./variables.ts";

export interface ParamScope {
  /** What `${NAME}` may read. Without it no name is set. */
  readonly env?: Environment;
  /** Makes a full path of one that is written relative to the workflow. Without it paths stay as written. */
  readonly resolvePath?: (path: string) => string;
}

interface Reading extends ParamScope {
  /** Stands for the value in messages, where that must not be shown. */
  readonly shownAs?: string;
  /** Text that came from a variable, or a default, is not expanded. */
  readonly literal?: boolean;
}

export const ANY: ParamType = { type: "any" };
const URL_START = /^[a-z][a-z0-9+.-]+:\/\//i;
const PARENT_STEP = /[/\\]\.\.(?:[/\\]|$)/;

export function describeType(type: ParamType): string {
  switch (type.type) {
    case "number": {
      const noun = type.integer ? "a whole number" : "a number";
      if (type.min === undefined) return type.max === undefined ? noun : `${noun} of at most ${type.max}`;
      return type.max === undefined
        ? `${noun} of at least ${type.min}`
        : `${noun} from ${type.min} to ${type.max}`;
    }
    case "choice":
      return `one of ${type.choices.join(", ")}`;
    case "list":
      return type.of.type === "any" ? "a list" : `a list, each item ${describeType(type.of)}`;
    case "map":
      return type.of.type === "any" ? "a map" : `a map, each value ${describeType(type.of)}`;
    default:
      return {
        string: "text",
        boolean: "true or false",
        duration: "a duration",
        path: "a path",
        any: "any value",
      }[type.type];
  }
}

function hintFor(value: unknown, type: ParamType): string {
  if (value === null) return 'Give it a value. Text that starts with "#" needs quotes, or it is a comment.';
  if (type.type === "duration") return `${DURATION_HINT}${type.signed ? "" : " It cannot be negative."}`;
  if (type.type === "choice") return suggest(typeof value === "string" ? value : "", type.choices);
  if (type.type === "map") return "Write it like { name: value }.";
  if (type.type === "string" || type.type === "path")
    return "Write text, in quotes if it holds brackets or a colon.";
  return `Write ${describeType(type)}${typeof value === "string" ? ", with no quotes or unit" : ""}.`;
}

function readScalar(value: unknown, type: ParamType, reading: Reading): unknown {
  const text = ["string", "number", "boolean"].includes(typeof value) ? String(value) : undefined;
  switch (type.type) {
    case "number": {
      if (typeof value !== "number" || !Number.isFinite(value)) return undefined;
      const inRange = value >= (type.min ?? -Infinity) && value <= (type.max ?? Infinity);
      return inRange && (!type.integer || Number.isInteger(value)) ? value : undefined;
    }
    case "boolean":
      return typeof value === "boolean" ? value : undefined;
    case "duration": {
      const span = parseDuration(value);
      return span !== undefined && (type.signed || span >= 0) ? span : undefined;
    }
    case "choice":
      return type.choices.find((choice) => choice === text);
    case "path":
      if (!text || text.includes("\0")) return undefined;
      return text === "-" || URL_START.test(text) ? text : (reading.resolvePath?.(text) ?? text);
    case "string":
      return text;
    default:
      return type.type === "any" ? value : undefined;
  }
}

function readValue(value: unknown, type: ParamType, place: Place, reading: Reading, depth = 0): unknown {
  if (depth > LIMITS.nesting)
    return place.report(`This is nested more than ${LIMITS.nesting} deep.`, "Flatten it.");
  if (typeof value === "string" && !reading.literal && value.includes("${")) {
    const text = expandVariables(value, place, reading.env ?? {});
    if (text === undefined) return undefined;
    const staysText = type.type === "any" && !/^\$\{\w+\}$/.test(value);
    const shownAs = reading.shownAs ?? `what ${describe(value)} gives`;
    const typed = staysText ? text : typedFromText(text, type);
    return readValue(typed, type, place, { ...reading, literal: true, shownAs }, depth);
  }
  const itemType = type.type === "list" || type.type === "map" ? type.of : ANY;
  if (Array.isArray(value) && (type.type === "list" || type.type === "any")) {
    return value.map((item, index) => readValue(item, itemType, place.at(index), reading, depth + 1));
  }
  if (type.type === "list" && value !== null) return [readValue(value, itemType, place, reading, depth + 1)];
  // A program may pass a class's instance or a typed array, which must arrive as it is.
  if (isPlainRecord(value) && (type.type === "map" || type.type === "any")) {
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key,
        readValue(item, itemType, place.at(key), reading, depth + 1),
      ]),
    );
  }
  if (type.type === "string" || type.type === "path") {
    if (typeof value !== "string" && !reading.literal && place.isRespelt) return reportRespelt(place);
    // It is not resolved, and as a file's name the system would read it otherwise than a grant does.
    if (type.type === "path" && typeof value === "string" && URL_START.test(value) && PARENT_STEP.test(value))
      return place.report('A URL here cannot have ".." in its path.', "Write it without.");
  }
  const read = readScalar(value, type, reading);
  if (read !== undefined || type.type === "any") return read;
  const shown = value === null ? "empty" : (reading.shownAs ?? describe(value));
  return place.report(`${place.label} must be ${describeType(type)}, but is ${shown}.`, hintFor(value, type));
}

export function specOf(specs: ParamSpecs | undefined, name: string): ParamSpec | undefined {
  return specs && Object.hasOwn(specs, name) ? specs[name] : undefined;
}

/** Reads the parameters that are written, and no defaults. A wrong one is kept as `undefined`. */
export function readParams(
  written: Params,
  specs: ParamSpecs | undefined,
  place: Place,
  scope: ParamScope,
): Params {
  const params: Record<string, unknown> = {};
  for (const [name, value] of Object.entries(written)) {
    const spec = specOf(specs, name);
    if (value === undefined) continue;
    if (spec || !specs) {
      const reading = spec?.secret ? { ...scope, shownAs: "something else" } : scope;
      setMember(params, name, readValue(value, spec ?? ANY, place.at(name), reading));
    } else if (!isAnnotation(name)) {
      const hint = suggestKey(name, Object.keys(specs));
      const meant = likelyName(name, Object.keys(specs));
      const misplaced = Object.hasOwn(NODE_KEYS, name) && meant === undefined;
      place
        .at(name)
        .reportKey(`Unknown parameter ${describe(name)}.`, misplaced ? `Move it out, beside "use".` : hint);
      // A misspelt parameter is one mistake, and not also a missing one.
      if (meant !== undefined && !Object.hasOwn(written, meant)) setMember(params, meant, undefined);
    }
  }
  return params;
}

/** Adds the defaults to parameters that have been read, and reports the required ones that are missing. */
export function completeParams(
  given: Params,
  specs: ParamSpecs | undefined,
  place: Place,
  scope: ParamScope,
): Params {
  const params = { ...given };
  for (const [name, spec] of Object.entries(specs ?? {})) {
    if (Object.hasOwn(params, name)) continue;
    if (spec.default !== undefined) {
      setMember(params, name, readValue(spec.default, spec, place.at(name), { ...scope, literal: true }));
    } else if (spec.required) {
      place.reportKey(
        `The parameter "${name}" is missing.`,
        `Add it as ${describeType(spec)}. ${spec.summary ?? ""}`.trim(),
      );
    }
  }
  return params;
}

/** Turns parameters as a user writes them into what an operator is given, or throws a `MistakeError`. */
export function checkParams(written: Params, specs: ParamSpecs | undefined, scope: ParamScope = {}): Params {
  const place = new Place(new Mistakes());
  const params = completeParams(readParams(written, specs, place, scope), specs, place, scope);
  place.mistakes.throwIfAny();
  return params;
}
