import type { ParamMistake } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { type Micros, parseDuration } from "../../core/time.ts";
import { checkExpression, compileExpression, type Expression } from "../expression/compile.ts";

export const EVERY_PARAM = {
  type: "duration",
  default: "25ms",
  adjustable: true,
  summary: "The time from one result of a fade to the next.",
} as const;

interface Times {
  readonly time: Micros | undefined;
  readonly up: Micros | undefined;
  readonly down: Micros | undefined;
}

export function checkTimeOrUpAndDown({ time, up, down }: Times): ParamMistake[] {
  const hint = "Write it like { time: 2s }, or like { up: 0s, down: 5s }.";
  if (time !== undefined) {
    const param = up !== undefined ? "up" : down !== undefined ? "down" : undefined;
    return param ? [{ param, message: `Both "time" and "${param}" are given.`, hint }] : [];
  }
  if (up !== undefined && down !== undefined) return [];
  const param = up !== undefined ? "up" : down !== undefined ? "down" : "time";
  return [{ param, message: 'It takes "time", or both "up" and "down".', hint }];
}

export function upAndDown({ time = 0, up = time, down = time }: Times): { up: Micros; down: Micros } {
  return { up, down };
}

export function checkExpressions(sources: Readonly<Record<string, string | undefined>>): ParamMistake[] {
  return Object.entries(sources).flatMap(([param, source]) =>
    source === undefined ? [] : checkExpression(source, param),
  );
}

export function compileOr(source: string | undefined, absent: boolean): Expression {
  return source === undefined ? () => absent : compileExpression(source);
}

/** Reads one cue or state. Parameter types cannot describe a record, so its mistakes are gathered here. */
export class EntryReader {
  private readonly entry: Readonly<Record<string, unknown>>;
  private readonly path: string;
  private readonly mistakes: ParamMistake[];

  constructor(entry: EntryReader["entry"], path: string, known: readonly string[], mistakes: ParamMistake[]) {
    this.entry = entry;
    this.path = path;
    this.mistakes = mistakes;
    for (const name of Object.keys(entry))
      if (!known.includes(name)) this.report(name, `Unknown setting "${name}".`, suggest(name, known));
  }

  report(name: string, message: string, hint: string): undefined {
    this.mistakes.push({ param: `${this.path}.${name}`, message, hint });
  }

  duration(name: string): Micros | undefined {
    if (this.entry[name] === undefined) return undefined;
    const span = parseDuration(this.entry[name]);
    if (span !== undefined && span >= 0) return span;
    return this.report(name, `"${name}" must be a duration.`, "Write it like 0s, 500ms or 2.5s.");
  }

  text(name: string): string | undefined {
    const written = this.entry[name];
    if (written === undefined) return undefined;
    if (["string", "number", "boolean"].includes(typeof written) && written !== "") return String(written);
    return this.report(name, `"${name}" must be text.`, 'Text that starts with "#" needs quotes.');
  }

  choice<Choice extends string>(name: string, choices: readonly Choice[], noun: string): Choice | undefined {
    const text = this.text(name);
    if (text === undefined || choices.includes(text as Choice)) return text as Choice | undefined;
    return this.report(name, `There is no ${noun} "${text}".`, suggest(text, choices));
  }
}
