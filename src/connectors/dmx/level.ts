/** Stands for a value in a message. */
export function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  return typeof value === "object" && value !== null ? "a nested value" : String(value);
}

export function clamp(fraction: number): number {
  return fraction > 0 ? Math.min(fraction, 1) : 0;
}

/** A number or a boolean as a fraction of full, and else nothing. */
export function fractionOf(value: unknown, full = 1): number | undefined {
  if (typeof value === "boolean") return Number(value);
  return typeof value === "number" && !Number.isNaN(value) ? clamp(value / full) : undefined;
}

const HEX_DIGITS = Float64Array.from({ length: 128 }, (_, code) =>
  Number.parseInt(String.fromCharCode(code), 16),
);

/**
 * Writes the fractions of `#rgb`, `#rrggbb` or `#rrggbbww` from `at` on, and gives their count, or 0 for anything
 * else. It makes no garbage, since a wall of pixels brings thousands of colours a frame.
 */
export function writeColor(value: unknown, levels: Float64Array | number[], at: number): number {
  if (typeof value !== "string" || value[0] !== "#") return 0;
  const { length } = value;
  if (length !== 4 && length !== 7 && length !== 9) return 0;
  const width = length === 4 ? 1 : 2;
  let count = 0;
  for (let index = 1; index < length; index += width) {
    const high = HEX_DIGITS[value.charCodeAt(index)] ?? Number.NaN;
    const low = HEX_DIGITS[value.charCodeAt(index + width - 1)] ?? Number.NaN;
    if (Number.isNaN(high + low)) return 0;
    levels[at + count++] = (16 * high + low) / 255;
  }
  return count;
}

export function colorLevelsOf(value: unknown): number[] | undefined {
  const levels: number[] = [];
  return writeColor(value, levels, 0) > 0 ? levels : undefined;
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}

/** Reads a level that takes several bytes, high byte first, as a fraction. */
export function readLevel(bytes: Uint8Array, addresses: readonly number[]): number {
  const whole = addresses.reduce((sum, address) => sum * 256 + (bytes[address] ?? 0), 0);
  return whole / (256 ** addresses.length - 1);
}
