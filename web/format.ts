export { showValue } from "../src/editor/watch/show-value.ts";

/** For what is measured, such as a rate or a delay. Counts and values are never rounded. */
export function figure(number: number, digits = 3): string {
  const size = Math.abs(number);
  if (size >= 1e6) return `${Number((number / 1e6).toPrecision(3))}M`;
  if (size >= 1e4) return `${Number((number / 1e3).toPrecision(3))}k`;
  return String(size >= 10 ** digits ? Math.round(number) : Number(number.toPrecision(digits)));
}

export function count(number: number): string {
  return number.toLocaleString("en");
}

export function milliseconds(span: number): string {
  if (Math.abs(span) >= 1_000) return `${figure(span / 1_000)} s`;
  return span !== 0 && Math.abs(span) < 1 ? `${Math.round(span * 1_000)} µs` : `${figure(span)} ms`;
}

export function clockTime(at: number): string {
  return new Date(at).toTimeString().slice(0, 8);
}

/** As a player shows it, such as 1:05.2. */
export function playTime(ms: number): string {
  const tenths = Math.floor(ms / 100);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}
