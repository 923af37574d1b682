import { isRecord, ownMember } from "../../core/value-path.ts";

/** In a preview, a record with only this member stands for what JSON cannot hold, such as a frame or NaN. */
const DESCRIPTION = "\0";
const LINE_WIDTH = 44;
const BRIEF_DIGITS = 4;
const LONGEST_WHOLE_NUMBER = 10;

export function described(words: string): object {
  return { [DESCRIPTION]: words };
}

export function descriptionIn(preview: unknown): string | undefined {
  const words = ownMember(preview, DESCRIPTION);
  return typeof words === "string" ? words : undefined;
}

/** Digits are cut and never rounded, and the cut is marked. */
export function briefNumber(number: number): string {
  const text = String(number);
  if (text.length <= LONGEST_WHOLE_NUMBER) return text;
  return text.replace(new RegExp(`(\\.0*\\d{${BRIEF_DIGITS}})\\d+`), "$1…");
}

interface Style {
  /** Breaks a long value into lines, which start with this. */
  readonly indent?: string;
  /** For where there is little room. */
  readonly isBrief?: boolean;
}

/** A preview as people read it. Numbers are exact, and text is in quotes. */
export function showValue(value: unknown, { indent, isBrief }: Style = {}): string {
  if (typeof value === "number") return isBrief ? briefNumber(value) : String(value);
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value !== "object" || value === null) return String(value);
  const words = descriptionIn(value);
  if (words !== undefined) return words;
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const parts = (within?: string): string[] =>
    Object.entries(value).map(
      ([name, part]) => (isRecord(value) ? `${name}: ` : "") + showValue(part, { indent: within, isBrief }),
    );
  const line = `${open}${parts().join(", ")}${close}`;
  if (indent === undefined || line.length + indent.length < LINE_WIDTH) return line;
  const inner = `${indent}  `;
  return `${open}\n${inner}${parts(inner).join(`\n${inner}`)}\n${indent}${close}`;
}

/** What tells one stream from another in a channel: the key, and an OSC address or an MQTT topic. */
export function streamOf(key: string | undefined, value: unknown): string {
  const address = ownMember(value, "address") ?? ownMember(value, "topic");
  return [...new Set([key, address])].filter((part) => typeof part === "string").join(" ");
}
