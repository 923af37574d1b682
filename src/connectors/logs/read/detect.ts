import { MistakeError } from "../../../core/errors.ts";
import { columnIndex, type LogFormat } from "./format.ts";
import { findJsonFormat } from "./json-format.ts";
import { isBlank, isComment } from "./lines.ts";
import { findTableFormat } from "./table-format.ts";
import { missingColumn, type TimeSettings } from "./timing.ts";

/** A log's form is judged from this many rows, or this much text if that comes first. */
export const SAMPLE_ROWS = 1_000;
export const SAMPLE_CHARACTERS = 2 ** 20;
const MOST_COLUMNS = 20_000;

export interface LogSettings extends TimeSettings {
  readonly value?: string | undefined;
  readonly live?: boolean;
}

export function isFilled(line: string): boolean {
  return !isBlank(line) && !isComment(line);
}

function refuseOtherFiles(sample: readonly string[], file: string, isLive: boolean): void {
  const refuse = (message: string, hint: string): never => {
    throw new MistakeError({ message, hint, location: { file, line: 1, column: 1 } });
  };
  const start = sample.slice(0, 50).join("\n").slice(0, 2_000);
  if ((start.match(/[^\P{Cc}\t\n]/gu)?.length ?? 0) * 20 > start.length) {
    refuse("This is not a text file.", "Unpack it, or export it as CSV or JSON Lines.");
  }
  const isOneList = sample.filter(isFilled).length === 1 && /^\s*\[\s*\{.*\},\s*\{/.test(start) && !isLive;
  if (isOneList || /^\s*(?:\[\s*\{.*,|[[{]) *\n/.test(start)) {
    refuse(
      "This is one JSON document, not one row on each line.",
      "Convert it to JSON Lines, as with: jq -c '.[]'",
    );
  }
  if (sample.some((line) => line.length > MOST_COLUMNS && !/^\s*[{[]/.test(line) && isTooWide(line))) {
    refuse(`A row has more than ${MOST_COLUMNS} columns.`, "A log has one row on each line.");
  }
}

function isTooWide(line: string): boolean {
  return line.split(/[,;|\t]| +/, MOST_COLUMNS + 1).length > MOST_COLUMNS && !line.includes('"');
}

/** The lines at the start of `text` that the form is judged from. */
export function sampleOf(text: string): string[] {
  const lines = text.split("\n").slice(0, -1);
  let rows = 0;
  const end = lines.findIndex((line) => isFilled(line) && ++rows > SAMPLE_ROWS);
  return end < 0 ? lines : lines.slice(0, end);
}

export function findFormat(
  sample: readonly string[],
  { time, value, live = false }: LogSettings,
  file: string,
  note: (message: string) => void,
): LogFormat {
  refuseOtherFiles(sample, file, live);
  const wanted = [time, value].filter((name): name is string => name !== undefined && !/^\d+$/.test(name));
  return findJsonFormat(sample, time) ?? findTableFormat(sample, wanted, note);
}

/** A table must have the column that `value` names. A JSON row may have any member. */
export function checkValueColumn(format: LogFormat, { value }: LogSettings, file: string): void {
  if (value === undefined || format.name === "jsonl" || columnIndex(format.columns, value) >= 0) return;
  throw missingColumn(format, file, "value", value);
}
