import type { ParamType } from "../core/params.ts";
import type { Place } from "./place.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)\})?/g;
const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

/** Replaces each `${NAME}` once. Gives `undefined` after reporting a mistake. */
export function expandVariables(text: string, place: Place, env: Environment): string | undefined {
  const reportsBefore = place.mistakes.reports;
  const expanded = text.replace(REFERENCE, (reference, name: string | undefined) => {
    if (reference === "$${") return "${";
    if (name === undefined) {
      place.report(
        '"${" does not start a variable here.',
        `Write \${NAME}, or $\${ for the characters themselves.`,
      );
      return "";
    }
    const value = Object.hasOwn(env, name) ? env[name] : undefined;
    if (value === undefined) {
      place.report(
        `The environment variable ${name} is not set.`,
        `Set it, or write $\${${name}} for that very text.`,
      );
    }
    return value ?? "";
  });
  return place.mistakes.reports === reportsBefore ? expanded : undefined;
}

/** The names that a value reads, at any depth. */
export function variablesIn(value: unknown): string[] {
  if (typeof value === "string") return [...value.matchAll(REFERENCE)].flatMap(([, name]) => name ?? []);
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(variablesIn) : [];
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Gives text from the environment or the command line a parameter's type. Text that does not fit stays text. */
export function typedFromText(text: string, type: ParamType): unknown {
  const trimmed = text.trim();
  switch (type.type) {
    case "number":
      return NUMBER.test(trimmed) ? Number(trimmed) : text;
    case "boolean":
      if (/^(true|yes|on|1)$/i.test(trimmed)) return true;
      return /^(false|no|off|0)$/i.test(trimmed) ? false : text;
    case "list":
      return trimmed.startsWith("[") ? parseJson(text) : typedFromText(text, type.of);
    case "map":
      return parseJson(text);
    case "any":
      return /^-?\d{16,}$/.test(trimmed) ? text : parseJson(text);
    default:
      return text;
  }
}
