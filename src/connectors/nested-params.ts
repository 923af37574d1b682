import { MistakeError } from "../core/errors.ts";
import type { ParamMistake, ParamSpecs, ParamsOf } from "../core/params.ts";
import { isRecord } from "../core/value-path.ts";
import { checkParams } from "../workflow/params.ts";

/** A mistake that is found deep within one parameter, and is reported at that parameter. */
export class ParamError extends Error {
  readonly mistake: ParamMistake;

  constructor(param: string, message: string, hint?: string) {
    super(hint ? `${message} ${hint}` : message);
    this.mistake = { param, message, hint };
  }
}

/** For an operator's `check`: what `read` finds wrong. */
export function mistakesOf(read: () => unknown): ParamMistake[] {
  try {
    read();
    return [];
  } catch (error) {
    if (error instanceof ParamError) return [error.mistake];
    throw error;
  }
}

/** Variables have been expanded once already, so what still looks like one is text. */
function escaped(value: unknown): unknown {
  if (typeof value === "string") return value.replaceAll("${", () => "$${");
  if (Array.isArray(value)) return value.map(escaped);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, escaped(member)]));
}

/** Checks one entry of a map of records, by the rules and with the messages of a node's own parameters. */
export function readEntry<const Specs extends ParamSpecs>(
  param: string,
  name: string,
  entry: unknown,
  specs: Specs,
): ParamsOf<Specs> {
  if (!isRecord(entry)) {
    const members = Object.keys(specs).slice(0, 2).join(": …, ");
    throw new ParamError(param, `"${name}" must be a map.`, `Write it like { ${members}: … }.`);
  }
  try {
    return checkParams(escaped(entry) as typeof entry, specs) as ParamsOf<Specs>;
  } catch (error) {
    if (!(error instanceof MistakeError)) throw error;
    const [first] = error.diagnostics;
    throw new ParamError(param, `In "${name}": ${first?.message}`, first?.hint);
  }
}
