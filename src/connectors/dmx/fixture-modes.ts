import { suggest } from "../../core/suggest.ts";
import type { FileChannel, FileMatrix, FileMode, FixtureFile } from "./fixture-schema.ts";
import { plainName } from "./fixture-type.ts";
import { CHANNEL_COUNT } from "./packets.ts";

const MOST_PIXELS = 4_096;
const MOST_CELL_CHANNELS = 20_000;

interface Pixel {
  readonly key: string;
  readonly X: number;
  readonly Y: number;
  readonly Z: number;
}

export interface DefinedChannel extends FileChannel {
  /** The pixel or group, for a channel that comes from a template. */
  readonly pixelKey?: string;
}

export function withPixel(template: string, pixelKey: string | undefined): string {
  return pixelKey === undefined ? template : template.replaceAll("$pixelKey", () => pixelKey);
}

function pixelsOf({ pixelCount, pixelKeys }: FileMatrix = {}): Pixel[] {
  if (pixelKeys) {
    return pixelKeys.flatMap((plane, Z) =>
      plane.flatMap((row, Y) => row.flatMap((key, X) => (key === null ? [] : [{ key, X, Y, Z }]))),
    );
  }
  if (!pixelCount) return [];
  const [width, height, depth] = pixelCount;
  if (width * height * depth > MOST_PIXELS) throw new Error(`its matrix has over ${MOST_PIXELS} pixels`);
  return Array.from({ length: width * height * depth }, (_, index) => {
    const [X, Y, Z] = [index % width, Math.floor(index / width) % height, Math.floor(index / width / height)];
    const numbers = [X + 1, Y + 1, Z + 1].filter((_number, axis) => pixelCount[axis] !== 1);
    return { key: numbers.length > 1 ? `(${numbers.join(", ")})` : String(index + 1), X, Y, Z };
  });
}

function repeatedKeys(repeatFor: string | readonly string[], matrix: FileMatrix = {}): readonly string[] {
  if (typeof repeatFor !== "string") return repeatFor;
  if (repeatFor === "eachPixelGroup") return Object.keys(matrix.pixelGroups ?? {});
  const pixels = pixelsOf(matrix);
  if (repeatFor === "eachPixelABC") {
    return pixels.map(({ key }) => key).sort(new Intl.Collator("en", { numeric: true }).compare);
  }
  // The first axis that is named changes fastest.
  const [fast, middle, slow] = [...repeatFor.slice(-3)] as ["X", "Y", "Z"];
  return pixels
    .sort((a, b) => a[slow] - b[slow] || a[middle] - b[middle] || a[fast] - b[fast])
    .map(({ key }) => key);
}

/** Every channel that a mode may name, with each template spelled out for each pixel and group. */
export function definedChannels(file: FixtureFile): Map<string, DefinedChannel> {
  const templates = Object.entries(file.templateChannels ?? {});
  const keys = [
    ...pixelsOf(file.matrix).map(({ key }) => key),
    ...Object.keys(file.matrix?.pixelGroups ?? {}),
  ];
  if (keys.length * templates.length > MOST_CELL_CHANNELS) {
    throw new Error(`its matrix makes over ${MOST_CELL_CHANNELS} channels`);
  }
  const defined = new Map<string, DefinedChannel>();
  for (const pixelKey of keys) {
    for (const [name, channel] of templates) defined.set(withPixel(name, pixelKey), { ...channel, pixelKey });
  }
  for (const [name, channel] of Object.entries(file.availableChannels ?? {})) {
    defined.set(name, { ...channel, pixelKey: defined.get(name)?.pixelKey });
  }
  return defined;
}

/** A file with several modes is never given one by guess, since the wrong one would move the wrong things. */
export function chooseMode({ modes }: FixtureFile, wanted: string | undefined): FileMode {
  const names = modes.map(({ name, shortName }) => shortName ?? name);
  if (wanted === undefined) {
    if (modes.length === 1) return modes[0] as FileMode;
    throw new Error(`it has ${modes.length} modes, so set \`mode\`. ${suggest("", names)}`);
  }
  const mode =
    modes.find(({ name, shortName }) => name === wanted || shortName === wanted) ??
    modes.find(({ name, shortName = name }) => [name, shortName].map(plainName).includes(plainName(wanted)));
  if (!mode) throw new Error(`it has no mode "${wanted}". ${suggest(wanted, names)}`);
  return mode;
}

/** The name of each DMX channel of a mode, or null for one that is unused. */
export function channelNamesOf(mode: FileMode, matrix: FileMatrix | undefined): (string | null)[] {
  const names: (string | null)[] = [];
  const needRoomFor = (count: number): void => {
    if (names.length + count <= CHANNEL_COUNT) return;
    throw new Error(`its mode "${mode.name}" has more than the ${CHANNEL_COUNT} channels of a universe`);
  };
  for (const entry of mode.channels) {
    if (entry === null || typeof entry === "string") {
      needRoomFor(1);
      names.push(entry);
      continue;
    }
    const { templateChannels: templates, channelOrder, repeatFor } = entry;
    const keys = repeatedKeys(repeatFor, matrix);
    if (keys.length * templates.length === 0) {
      throw new Error(`its mode "${mode.name}" repeats channels for pixels, and finds none to repeat`);
    }
    needRoomFor(keys.length * templates.length);
    const spell = (template: string | null, key: string): string | null =>
      template && withPixel(template, key);
    names.push(
      ...(channelOrder === "perPixel"
        ? keys.flatMap((key) => templates.map((template) => spell(template, key)))
        : templates.flatMap((template) => keys.map((key) => spell(template, key)))),
    );
  }
  if (names.length === 0) throw new Error(`its mode "${mode.name}" has no channels`);
  return names;
}
