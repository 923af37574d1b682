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

/** The three or four fractions of `#rgb`, `#rrggbb` or `#rrggbbww`, and else nothing. */
export function colorLevelsOf(value: unknown): number[] | undefined {
  if (typeof value !== "string" || !/^#(?:[\da-f]{6}|[\da-f]{8}|[\da-f]{3})$/i.test(value)) return undefined;
  if (value.length === 4) return colorLevelsOf(value.replace(/\w/g, "$&$&"));
  const packed = Number.parseInt(value.slice(1, 7), 16);
  const levels = [(packed >> 16) / 255, ((packed >> 8) & 255) / 255, (packed & 255) / 255];
  if (value.length > 7) levels.push(Number.parseInt(value.slice(7), 16) / 255);
  return levels;
}

export function isList(value: unknown): value is ArrayLike<unknown> {
  return Array.isArray(value) || ArrayBuffer.isView(value);
}

/** Reads a level that takes several bytes, high byte first, as a fraction. */
export function readLevel(bytes: Uint8Array, addresses: readonly number[]): number {
  const whole = addresses.reduce((sum, address) => sum * 256 + (bytes[address] ?? 0), 0);
  return whole / (256 ** addresses.length - 1);
}
