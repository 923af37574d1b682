import { MistakeError } from "../../../../core/errors.ts";
import { type LogFormat, type TimeSource, writtenTimes } from "../format.ts";
import type { DecimalMark } from "../numbers.ts";
import type { Remarks } from "../reporter.ts";

export interface TimingContext extends Remarks {
  readonly file: string;
  /** Shows `look` each time in the whole input until it returns true. Absent on live input. */
  survey?(source: TimeSource, look: (written: string) => boolean): Promise<void>;
}

/** The times of the first rows as written, with the means to look further and to speak of them. */
export interface Sample extends Omit<TimingContext, "survey"> {
  readonly name: string;
  /** The name with the unit that stands under it. */
  readonly heading: string;
  readonly cells: readonly string[];
  readonly decimalMark: DecimalMark;
  readonly survey: ((look: (written: string) => boolean) => Promise<void>) | undefined;
  mistake(message: string, hint: string, row?: number): MistakeError;
}

export function sampleTimes(format: LogFormat, source: TimeSource, context: TimingContext): Sample {
  const { file, survey } = context;
  const used = source.columns.flatMap((at) => format.columns[at] ?? []);
  return {
    ...context,
    name: used.map(({ name }) => name).join(" + "),
    heading: used.map(({ name, unit }) => (unit ? `${name} (${unit})` : name)).join(" + "),
    cells: writtenTimes(format.columns, source),
    decimalMark: format.decimalMark,
    survey: survey && ((look) => survey(source, look)),
    mistake: (message, hint, row = 0) =>
      new MistakeError({ message, hint, location: { file, line: format.lines[row] ?? 1, column: 1 } }),
  };
}
