// Most large logs are rows of numbers that all have one shape. Those are written from a template, in bulk.
import type { Micros } from "../../../core/time.ts";
import { isRecord } from "../../../core/value-path.ts";
import { compile } from "../numeric/compile.ts";
import { TEXT_BYTES } from "../numeric/jobs.ts";

const MOST_MEMBERS = 500;
const DEEPEST = 6;
/** As in -0.0000012345678901234567. */
const LONGEST_NUMBER = 25;
/** Numbers from this on stand for the cells in a trial row. */
const FIRST_MARK = 9_000_000_000_000_000;
const MARK = /(9000000000000\d{3})/;

export interface RowTemplate {
  /** The text around a row's numbers. */
  readonly pieces: readonly string[];
  /** How many rows are sure to fit the text of one job. */
  readonly mostRows: number;
  /** Puts a value's numbers at `at`, in the order in which they are written. False if it has another shape. */
  take(value: unknown, cells: Float64Array, at: number): boolean;
}

/** Goes through a value once, to make a trial value of its shape and the code that checks for that shape. */
class Shape {
  /** The variable that holds each number, from the first mark after the time's. */
  readonly numbers: string[] = [];
  readonly checks: string[] = [];
  private members = 0;

  /** Gives nothing for a value that is not plain records of numbers. */
  trialOf(value: unknown, variable: string, depth: number): unknown {
    if (typeof value === "number" || value === null) {
      this.checks.push(`if (typeof ${variable} !== "number" && ${variable} !== null) return false;`);
      return FIRST_MARK + this.numbers.push(variable);
    }
    if (!isRecord(value) || value.constructor !== Object || depth === DEEPEST) return undefined;
    const names = Object.keys(value);
    if (names.includes("__proto__") || this.members + names.length > MOST_MEMBERS) return undefined;
    const variables = names.map(() => `v${this.members++}`);
    const cases = names.map(
      (name, at) => `case ${at}: if (name !== ${JSON.stringify(name)}) return false; break;`,
    );
    this.checks.push(
      `if (typeof ${variable} !== "object" || ${variable} === null || ${variable}.constructor !== Object) return false;`,
      `count = 0; for (const name in ${variable}) switch (count++) { ${cases.join(" ")} }`,
      `if (count !== ${names.length}) return false;`,
      ...names.map((name, at) => `const ${variables[at]} = ${variable}[${JSON.stringify(name)}];`),
    );
    const members = names.map((name, at) => [
      name,
      this.trialOf(value[name], variables[at] as string, depth + 1),
    ]);
    return members.some(([, member]) => member === undefined) ? undefined : Object.fromEntries(members);
  }
}

/**
 * The template of rows shaped as `value`, if it is all numbers. It is cut from what `lineOf`, the ordinary writer,
 * makes of a trial row, and so the two cannot differ.
 */
export function templateOf(
  value: unknown,
  lineOf: (time: Micros, value: unknown) => string,
): RowTemplate | undefined {
  const shape = new Shape();
  const trial = shape.trialOf(value, "value", 0);
  if (trial === undefined) return undefined;
  const parts = lineOf(FIRST_MARK, trial).split(MARK);
  const pieces = parts.filter((_, at) => at % 2 === 0);
  const marks = parts.filter((_, at) => at % 2 === 1).map((mark) => Number(mark) - FIRST_MARK);
  const mostRows = Math.floor(
    TEXT_BYTES / (Buffer.byteLength(pieces.join("")) + LONGEST_NUMBER * marks.length),
  );
  if (marks.length !== shape.numbers.length + 1 || marks[0] !== 0 || mostRows < 1) return undefined;
  const stores = shape.numbers.map((name, at) => `cells[at + ${marks.indexOf(at + 1)}] = ${name} ?? NaN;`);
  const code = ["let count;", ...shape.checks, ...stores, "return true;"].join("\n");
  const take = compile<RowTemplate["take"]>("value, cells, at", code);
  return take && { pieces, mostRows, take };
}
