export type Color = readonly [red: number, green: number, blue: number];

/** Reads `#rrggbb` or `#rgb`. */
export function parseColor(text: string): Color | undefined {
  const digits = /^#?([\da-f]{6}|[\da-f]{3})$/i.exec(text.trim())?.[1];
  if (digits === undefined) return undefined;
  const packed = Number.parseInt(digits.length === 3 ? digits.replace(/./g, "$&$&") : digits, 16);
  return [packed >> 16, (packed >> 8) & 255, packed & 255];
}

export function luma(red: number, green: number, blue: number): number {
  return (77 * red + 150 * green + 29 * blue + 128) >> 8;
}
