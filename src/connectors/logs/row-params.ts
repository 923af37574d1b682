import type { ParamsOf } from "../../core/params.ts";
import { LEAST_RATE, MOST_LINES_SKIPPED, ORDERS, UNITS } from "./read/settings.ts";

export { checkSettings as checkRowParams } from "./read/settings.ts";

/** How lines become rows, for each sensor that reads the formats of a log. */
export const ROW_PARAMS = {
  time: {
    type: "any",
    summary: "The time column, by name or by number from 1, or a list of its parts. Found if absent.",
  },
  value: { type: "any", summary: "A column or path to take as the value, in place of the whole row." },
  unit: { type: "choice", choices: UNITS, summary: "The unit of times that are numbers. Found if absent." },
  rate: {
    type: "number",
    min: LEAST_RATE,
    summary: "Rows a second, from time 0. With `time`, that column counts frames at this rate.",
  },
  zone: {
    type: "string",
    summary:
      "The zone of dates that name none, as `Europe/Paris` or `+01:00`. The log's own, or UTC, if absent.",
  },
  format: { type: "string", summary: "The pattern of dates that are ambiguous, as `DD/MM/YYYY`." },
  offset: { type: "duration", signed: true, summary: "Added to each time that is read." },
  order: {
    type: "choice",
    choices: ORDERS,
    summary: "Where the clock goes back, `file` carries the times on, and `time` takes them as written.",
  },
  header: {
    type: "any",
    summary: "The line with the names, from 1; a list of lines or of names; or `false`. Found if absent.",
  },
  skip: {
    type: "number",
    integer: true,
    min: 0,
    max: MOST_LINES_SKIPPED,
    summary: "How many lines at the start to pass over.",
  },
  encoding: { type: "string", summary: "The text's encoding, as `windows-1250`. Found if absent." },
} as const;

export type RowParams = ParamsOf<typeof ROW_PARAMS>;

/** Live rows are stamped on arrival, unless the parameters give them times of their own. */
export function liveTiming({ time, rate }: RowParams): "arrival" | "stamped" {
  return time === undefined && rate === undefined ? "arrival" : "stamped";
}
