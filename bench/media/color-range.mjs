/** OpenCV takes a cube of colors where `color-blobs` takes a ball. This is the cube of equal volume. */
export function colorRange({ color, tolerance }) {
  const halfSide = Math.round(0.806 * tolerance * 255);
  const levels = [...Buffer.from(color.slice(1), "hex")];
  return { low: levels.map((level) => level - halfSide), high: levels.map((level) => level + halfSide) };
}
