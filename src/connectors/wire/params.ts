import { LATENESS_PARAM, type Timing } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { checkRowParams, liveTiming, ROW_PARAMS } from "../logs/row-params.ts";
import { MAX_BYTES_PARAM } from "../shared-params.ts";

/** How a stream of bytes, from a serial port or a TCP connection, becomes values. */
export const READ_PARAMS = {
  read: {
    type: "choice",
    choices: ["rows", "lines", "text", "bytes"],
    default: "lines",
    summary:
      "`rows` in any format of a log; `lines` as JSON where they parse; lines as `text`; or `bytes` as they come.",
  },
  delimiter: {
    type: "string",
    summary: "What ends a line. If absent, a carriage return, a line feed or both.",
  },
  maxBytes: { ...MAX_BYTES_PARAM, default: 2 ** 16, summary: "The longest line that is accepted." },
  ...ROW_PARAMS,
  lateness: LATENESS_PARAM,
} as const;

export const WRITE_PARAMS = {
  write: {
    type: "choice",
    choices: ["text", "bytes"],
    default: "text",
    summary:
      "`text` sends text as it is, and all else as JSON. `bytes` takes numbers from 0 to 255, or hexadecimal.",
  },
  delimiter: { type: "string", default: "\n", summary: "What is sent after each text." },
} as const;

export const RESEND_PARAM = {
  type: "boolean",
  default: false,
  summary: "Sends each key's newest value again on each new connection, for a device that forgets.",
} as const;

export type ReadParams = ParamsOf<typeof READ_PARAMS>;
export type WriteParams = ParamsOf<typeof WRITE_PARAMS>;

export function checkDelimiter({ delimiter }: { delimiter: string | undefined }): ParamMistake[] {
  if (!/\\[rnt0x]/.test(delimiter ?? "")) return [];
  const hint = 'YAML reads such an escape only between double quotes, as in "\\r\\n".';
  return [{ param: "delimiter", message: "The delimiter holds a backslash.", hint }];
}

export function checkReadParams(params: ReadParams): ParamMistake[] {
  const mistakes = [...checkDelimiter(params), ...checkRowParams(params)];
  if (params.delimiter === "") mistakes.push({ param: "delimiter", message: "The delimiter is empty." });
  for (const [param, spec] of params.read === "rows" ? [] : Object.entries(ROW_PARAMS)) {
    if (!("default" in spec) && params[param as keyof ReadParams] !== undefined)
      mistakes.push({ param, message: `\`${param}\` is for rows.`, hint: "Add `read: rows`." });
  }
  return mistakes;
}

export function readTiming(params: ReadParams): Timing {
  return params.read === "rows" ? liveTiming(params) : "arrival";
}
