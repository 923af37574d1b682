export const ADDRESS = /\p{L}[:= ]+0x[\da-f]/iu;
/** This many lines alike are what the device has to say, addresses and all. */
const LINES_ALIKE = 5;

/**
 * Blanks what a board prints as it starts: the lines up to the last with a memory address. Unlike rows, such lines
 * differ in their words.
 */
export function withoutBootText(text: string): string {
  const lines = text.split("\n");
  const shapes = lines
    .filter((line) => ADDRESS.test(line))
    .map((line) => line.replace(/0x[\da-f]+|[\d\s.-]/gi, ""));
  const isRepeated = shapes.length >= LINES_ALIKE && new Set(shapes.slice(-LINES_ALIKE)).size === 1;
  const last = lines.findLastIndex((line) => ADDRESS.test(line));
  const hasRows = lines.slice(0, last + 1).some((line) => /^\s*(?:[{[]|-?[\d.]+(?:[\s,;|]|$))/.test(line));
  if (new Set(shapes).size < 2 || isRepeated || hasRows) return text;
  return lines.fill("", 0, last + 1).join("\n");
}
