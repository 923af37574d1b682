import { isRecord } from "../src/core/value-path.ts";

export function figure(number: number, digits = 3): string {
  const size = Math.abs(number);
  if (size >= 1e6) return `${Number((number / 1e6).toPrecision(3))}M`;
  return size >= 1e4
    ? `${Number((number / 1e3).toPrecision(3))}k`
    : String(Number(number.toPrecision(digits)));
}

export function milliseconds(span: number): string {
  if (Math.abs(span) >= 1_000) return `${figure(span / 1_000)} s`;
  return span !== 0 && Math.abs(span) < 1 ? `${Math.round(span * 1_000)} µs` : `${figure(span)} ms`;
}

export function clockTime(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

export function shorten(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}

/** A value as people read it: on one line, or with `indent`, on as many as it needs. */
export function showValue(value: unknown, indent?: string): string {
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(4)));
  if (typeof value !== "object" || value === null) return String(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const parts = (within?: string): string[] =>
    Object.entries(value).map(
      ([name, part]) => (isRecord(value) ? `${name}: ` : "") + showValue(part, within),
    );
  const line = `${open}${parts().join(", ")}${close}`;
  if (indent === undefined || line.length + indent.length < 40) return line;
  const inner = `${indent}  `;
  return `${open}\n${inner}${parts(inner).join(`\n${inner}`)}\n${indent}${close}`;
}
