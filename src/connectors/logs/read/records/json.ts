import { isRecord, pathReader } from "../../../../core/value-path.ts";
import {
  DEEPEST_NESTING,
  nestsTooDeep,
  parseExactJson,
  parseReadings,
  replaceNumbers,
} from "../../../json.ts";
import type { LogFormat } from "../format.ts";
import { isFilled } from "../input/lines.ts";
import { quoted } from "../reporter.ts";
import { type LogRecord, type RecordSyntax, recordFormat, recordsIn } from "./record-parser.ts";

/** Bounds on the members that are looked through for the time. */
const DEEPEST_COLUMN = 4;
const MOST_COLUMNS = 500;
/** An empty record is two characters of text and some sixty bytes of memory. */
const MOST_BRANCHES = 500_000;

function hasTooManyBranches(text: string): boolean {
  if (text.length <= 2 * MOST_BRANCHES) return false;
  let branches = 0;
  for (const [token] of text.matchAll(/[[{]|"[^"\\]*(?:\\.[^"\\]*)*"?/gs))
    if (token[0] !== '"' && ++branches > MOST_BRANCHES) return true;
  return false;
}

function parseOrNothing(text: string, parse: (text: string) => unknown): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

const JSON_LINES: RecordSyntax = {
  name: "jsonl",
  decoder: (give) => ({
    take(text, line) {
      if (hasTooManyBranches(text)) return `The row has more than ${MOST_BRANCHES} lists and records.`;
      const value = parseOrNothing(text, parseReadings);
      if (value === undefined) return `${quoted(text)} is not JSON.`;
      if (text.length > 2 * DEEPEST_NESTING && nestsTooDeep(value))
        return `The row nests more than ${DEEPEST_NESTING} deep.`;
      give({ value, text, line });
      return undefined;
    },
  }),
  written(path) {
    const read = pathReader(path);
    return (record) => {
      const member = read(record.value);
      if (typeof member !== "number") return typeof member === "string" ? member.trim() : undefined;
      const shortest = String(member);
      const at = record.text.indexOf(shortest);
      if (at >= 0 && !/[\d.eE]/.test(record.text.charAt(at + shortest.length))) return shortest;
      return String(read(withNumbersAsText(record)) ?? shortest);
    };
  },
};

const asText = new WeakMap<LogRecord, unknown>();

/** Kept, since each column of a long line would else parse it again. */
function withNumbersAsText(record: LogRecord): unknown {
  if (!asText.has(record))
    asText.set(
      record,
      parseOrNothing(
        replaceNumbers(record.text, (number) => `"${number}"`),
        parseExactJson,
      ),
    );
  return asText.get(record);
}

/** The paths of the rows' plain members, the shallowest first. */
function memberPaths(rows: readonly unknown[]): Set<string> {
  const paths = new Set<string>();
  let level = rows.map((row) => ({ prefix: "", holder: row }));
  for (let depth = 0; depth < DEEPEST_COLUMN; depth++) {
    const deeper: typeof level = [];
    for (const { prefix, holder } of level) {
      if (typeof holder !== "object" || holder === null) continue;
      const names = Object.keys(Array.isArray(holder) ? holder.slice(0, MOST_COLUMNS) : holder);
      for (const name of names.slice(0, MOST_COLUMNS)) {
        const member: unknown = Reflect.get(holder, name);
        if (isRecord(member)) deeper.push({ prefix: `${prefix}${name}.`, holder: member });
        else if (paths.size < MOST_COLUMNS) paths.add(prefix + name);
      }
    }
    level = deeper;
  }
  return paths;
}

/** Gives nothing unless the sample is JSON Lines. `time` holds the user's paths to the time. */
export function findJsonFormat(
  sample: readonly string[],
  time: readonly string[] = [],
): LogFormat | undefined {
  const candidates = sample.map((text) => (/^\s*[{[]/.test(text) ? text : ""));
  const records = recordsIn(candidates, JSON_LINES);
  const startsAsJson = records[0]?.line === sample.findIndex(isFilled) + 1;
  const isMostly = records.length > 0 && records.length * 3 >= sample.filter(isFilled).length;
  if (!startsAsJson && !isMostly && !candidates.some(hasTooManyBranches)) return undefined;
  const paths = memberPaths(records.map(({ value }) => value));
  for (const path of time)
    if (!/^\d+$/.test(path) && records.some(({ value }) => pathReader(path)(value) !== undefined))
      paths.add(path);
  return recordFormat(JSON_LINES, records, paths);
}
