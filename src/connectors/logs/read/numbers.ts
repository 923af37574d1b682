import type { Micros } from "../../../core/time.ts";

const PLUS = 0x2b;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
/** Up to this many digits, and their power of ten, are exact in a double. */
const EXACT_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: EXACT_DIGITS + 1 }, (_, power) => Number(`1e${power}`));

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const INTEGER = /^[+-]?\d+$/;
const COMMA_NUMBER = /^[+-]?(?:\d+|\d{1,3}(?:[. \u00a0\u202f']\d{3})+),\d+(?:e[+-]?\d+)?$/i;
const POINT_NUMBER = /^[+-]?\d{1,3}(?:[, \u00a0\u202f']\d{3})+\.\d+$/;
const SPACED_INTEGER = /^[+-]?[1-9]\d{0,2}(?:[\u00a0\u202f']\d{3})+$/;
/** Integers with the other mark between their thousands. Four groups would as well be a network address. */
const GROUPED_INTEGER = {
  ".": /^[+-]?[1-9]\d{0,2}(?:,\d{3}){1,2}$/,
  ",": /^[+-]?[1-9]\d{0,2}(?:\.\d{3}){1,2}$/,
};
const MISSING =
  /^(?:|-+|\?|na|#?n\/a|#[a-z/0]+[!?]|[+-]?nan|null|nil|none|undefined|unavailable|unknown|missing)$/i;

/** A file's decimal mark. With `either`, both are decimal marks and neither stands between thousands. */
export type DecimalMark = "." | "," | "either";

/** Whether a cell says that there is no reading. */
export function isMissing(cell: string): boolean {
  return MISSING.test(cell);
}

export function hasDecimalComma(cell: string): boolean {
  return COMMA_NUMBER.test(cell);
}

/** The cell as a program would write it, if it is a number at all. */
export function plainNumber(cell: string, mark: DecimalMark = "either"): string | undefined {
  if (mark === "," && GROUPED_INTEGER[mark].test(cell)) return cell.replaceAll(".", "");
  if (NUMBER.test(cell)) return cell;
  if (/^[－＋]?[０-９][０-９．，]*$/.test(cell)) return plainNumber(cell.normalize("NFKC"), mark);
  if (!/^[+−-]?\d/.test(cell)) return undefined;
  if (cell.startsWith("−")) return plainNumber(`-${cell.slice(1)}`, mark);
  if (mark !== "." && COMMA_NUMBER.test(cell)) return cell.replace(/[^\d,e+-]/gi, "").replace(",", ".");
  const isGrouped =
    POINT_NUMBER.test(cell) ||
    SPACED_INTEGER.test(cell) ||
    (mark === "." && GROUPED_INTEGER[mark].test(cell));
  return isGrouped ? cell.replace(/[^\d.+-]/g, "") : undefined;
}

/** A number, or its own digits where a double would lose some: a long integer, or leading zeros. */
export function numberOrDigits(plain: string): number | string {
  const number = Number(plain);
  if (!Number.isFinite(number)) return plain;
  if (!INTEGER.test(plain)) return number;
  const fits = Number.isSafeInteger(number) || /^[+-]?9007199254740992$/.test(plain);
  return fits && !/^[+-]?0\d/.test(plain) ? number : plain;
}

/** Reads a decimal such as `-12.5` in place. Gives NaN for anything else, which needs a closer look. */
export function quickNumber(text: string, start: number, end: number, mark: DecimalMark): number {
  const pointCode = mark === "," ? COMMA : POINT;
  const isNegative = text.charCodeAt(start) === MINUS;
  const first = isNegative ? start + 1 : start;
  let digits = 0;
  let point = -1;
  for (let at = first; at < end; at++) {
    const digit = text.charCodeAt(at) - ZERO;
    if (digit >= 0 && digit <= 9) digits = digits * 10 + digit;
    else if (digit === pointCode - ZERO && point < 0) point = at;
    else return Number.NaN;
  }
  if (point < 0) {
    const isPadded = end - first > 1 && text.charCodeAt(first) === ZERO;
    if (end <= first || isPadded || digits > Number.MAX_SAFE_INTEGER) return Number.NaN;
    return isNegative ? -digits : digits;
  }
  if (point === first || point === end - 1) return Number.NaN;
  const places = end - point - 1;
  if (digits > Number.MAX_SAFE_INTEGER || places > EXACT_DIGITS)
    return Number(text.slice(start, end).replace(",", "."));
  // One division of two exact numbers rounds correctly.
  return (isNegative ? -digits : digits) / (POWERS_OF_TEN[places] as number);
}

/**
 * The decimal written between `start` and `end`, times ten to the power `shift`, rounded down. It works on the
 * digits, since a double cannot hold a time in nanoseconds. NaN if it is no number, or too large.
 */
export function exactMicros(text: string, start: number, end: number, shift: number): Micros {
  const sign = text.charCodeAt(start);
  const first = sign === MINUS || sign === PLUS ? start + 1 : start;
  let point = -1;
  let last = first;
  let digits = 0;
  for (; last < end; last++) {
    const code = text.charCodeAt(last);
    if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
    else if (code === POINT && point < 0) point = last;
    else break;
  }
  if (last - first <= (point < 0 ? 0 : 1)) return Number.NaN;
  const zeros = shift - (point < 0 ? 0 : last - point - 1);
  if (last === end && zeros >= 0) {
    // Most times have no digit to cut off.
    const whole = digits * (POWERS_OF_TEN[zeros] as number);
    return whole > Number.MAX_SAFE_INTEGER ? Number.NaN : sign === MINUS ? 0 - whole : whole;
  }
  let wanted = (point < 0 ? last : point) - first + shift;
  if (last < end) {
    const exponent = text.slice(last, end);
    if (!/^e[+-]?\d{1,3}$/i.test(exponent)) return Number.NaN;
    wanted += Number(exponent.slice(1));
  }
  let micros = 0;
  let hasRemainder = false;
  for (let at = first; at < last; at++) {
    if (at === point) continue;
    const digit = text.charCodeAt(at) - ZERO;
    if (wanted-- > 0) micros = micros * 10 + digit;
    else if (digit > 0) hasRemainder = true;
  }
  for (; wanted > 0; wanted--) micros *= 10;
  if (micros > Number.MAX_SAFE_INTEGER) return Number.NaN;
  return sign === MINUS ? 0 - micros - (hasRemainder ? 1 : 0) : micros;
}

/** As `exactMicros`, for a number in any form that `plainNumber` takes. */
export function writtenMicros(
  text: string,
  start: number,
  end: number,
  shift: number,
  mark: DecimalMark,
): Micros {
  const time = mark === "," ? Number.NaN : exactMicros(text, start, end, shift);
  if (!Number.isNaN(time)) return time;
  const plain = plainNumber(text.slice(start, end), mark) ?? "";
  return exactMicros(plain, 0, plain.length, shift);
}
