import { stringify } from "yaml";
import { isRecord } from "../../src/core/value-path.ts";

/** How values that the editor adds are spelled. */

export type Keys = readonly string[];

/** A longer value is given a line for each entry. */
const WIDEST_INLINE = 80;

export function inlineYaml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineYaml).join(", ")}]`;
  if (isRecord(value)) {
    const members = Object.entries(value).map(([key, member]) => `${inlineYaml(key)}: ${inlineYaml(member)}`);
    return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
  }
  if (typeof value !== "string") return stringify(value).trim();
  const staysPlain = !/[,[\]{}\n]/.test(value) && stringify(value, { lineWidth: 0 }) === `${value}\n`;
  return staysPlain ? value : JSON.stringify(value);
}

/** Whether a map here is written with a line for each entry, however short it is. */
export function isSpacious(path: Keys): boolean {
  if (path[0] !== "nodes") return path.length === 1 && path[0] !== "ports";
  return path.length <= 2 || path.at(-1) === "behaviors";
}

/** The lines that follow a key, each after a line feed. Empty for a value that is best written on the key's own line. */
export function linesBelow(path: Keys, value: unknown, indent: string): string {
  const isWide = inlineYaml(value).length > WIDEST_INLINE;
  if (Array.isArray(value) && isWide)
    return value.map((item) => `\n${indent}  - ${inlineYaml(item)}`).join("");
  if (!isRecord(value) || !(isWide || isSpacious(path))) return "";
  return Object.entries(value)
    .map(([key, member]) => `\n${blockEntry([...path, key], member, `${indent}  `)}`)
    .join("");
}

export function blockEntry(path: Keys, value: unknown, indent: string): string {
  return `${indent}${inlineYaml(path.at(-1))}:${linesBelow(path, value, indent) || ` ${inlineYaml(value)}`}`;
}

/** The one stretch in which two texts differ. */
export function differenceOf(before: string, after: string): { from: number; to: number; insert: string } {
  const shortest = Math.min(before.length, after.length);
  let from = 0;
  while (from < shortest && before[from] === after[from]) from++;
  let tail = 0;
  while (tail < shortest - from && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from, to: before.length - tail, insert: after.slice(from, after.length - tail) };
}
