import type { AudioBlock } from "../../core/kinds.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Samples } from "../../engine/observe/sampler.ts";
import { isWholeFrame } from "../../operators/media/values.ts";
import { type SmallFrame, smallFrame } from "../../operators/media/vision/small-frames.ts";
import type { PictureHeading, Sample, Sound } from "../protocol.ts";
import { described, streamOf } from "./show-value.ts";

/** Takes secrets out of a text. */
export type Scrub = (text: string) => string;

const DEEPEST = 6;
const MOST_ITEMS = 64;
const MOST_PARTS = 300;
const LONGEST_TEXT = 500;
const MOST_CHANNELS = 16;
const WAVE_POINTS = 160;

function isBlock(value: unknown): value is AudioBlock {
  const channels = ownMember(value, "channels");
  return Array.isArray(channels) && channels[0] instanceof Float32Array;
}

/** A fused value holds its frames and blocks one level down. */
function within<Part>(value: unknown, is: (part: unknown) => part is Part): Part | undefined {
  return is(value) ? value : isRecord(value) ? Object.values(value).find(is) : undefined;
}

/** A small copy of any value, which JSON can hold. What it leaves out, it says. */
export function previewOf(value: unknown, scrub: Scrub): unknown {
  let partsLeft = MOST_PARTS;
  const copy = (part: unknown, depth: number): unknown => {
    partsLeft--;
    if (typeof part === "number") return Number.isFinite(part) ? part : described(String(part));
    if (typeof part === "boolean" || part === null || part === undefined) return part ?? null;
    if (typeof part !== "object") {
      const text = scrub(String(part).slice(0, 4 * LONGEST_TEXT));
      const cut = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
      return typeof part === "string" ? cut : described(cut);
    }
    if (isWholeFrame(part)) {
      const { width, height } = (part as SmallFrame).shrunkFrom ?? part;
      return described(`${width}×${height} ${part.format}`);
    }
    if (isBlock(part)) return described(`${part.channels.length} × ${part.channels[0]?.length} samples`);
    if (part instanceof Date) return described(part.toJSON() ?? "Invalid Date");
    if (depth === DEEPEST || partsLeft <= 0) return described("…");
    if (part instanceof Map || part instanceof Set) return copy([...part], depth);
    if (Array.isArray(part) || ArrayBuffer.isView(part)) {
      const list = part as ArrayLike<unknown>;
      const length = Math.min(list.length, MOST_ITEMS);
      const items = Array.from({ length }, (_, index) => copy(list[index], depth + 1));
      return list.length > length ? [...items, described(`… ${list.length - length} more`)] : items;
    }
    const names = Object.keys(part);
    const members = names
      .slice(0, MOST_ITEMS)
      .map((name) => [copy(name, 0), copy(ownMember(part, name), depth + 1)]);
    if (names.length > MOST_ITEMS) members.push(["…", described(`${names.length - MOST_ITEMS} more`)]);
    return Object.fromEntries(members);
  };
  try {
    return copy(value, 0);
  } catch {
    return described("a value that cannot be shown");
  }
}

export function sampleOf(
  { value, header: { time, key }, isLetGo }: Samples["objects"],
  scrub: Scrub,
): Sample {
  const preview = previewOf(value, scrub);
  return { time, at: Date.now(), key: key && scrub(key), value: preview, isLetGo: isLetGo || undefined };
}

/** About `most` of some objects, evenly spread within each stream, and with the newest of each. */
export function thinned(objects: readonly Samples["objects"][], most: number): Samples["objects"][] {
  const stride = Math.ceil(objects.length / most);
  const counts = new Map<string, number>();
  const kept = objects.toReversed().filter(({ value, header }) => {
    const stream = streamOf(header.key, value);
    const count = counts.get(stream) ?? 0;
    counts.set(stream, count + 1);
    return count % stride === 0;
  });
  return kept.slice(0, 2 * most).reverse();
}

/** The binary message for the frame in a value, if there is one, shrunk to fit a square. */
export function pictureOf(value: unknown, of: string, side: number): Buffer | undefined {
  const frame = within(value, isWholeFrame);
  if (!frame) return undefined;
  const { width, height, format, data } = smallFrame(frame, side);
  const heading: PictureHeading = { of, width, height, channels: format === "rgb24" ? 3 : 1 };
  const json = Buffer.from(JSON.stringify(heading));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return Buffer.concat([length, json, data]);
}

export function soundOf(values: readonly unknown[]): Sound | undefined {
  const blocks = values.flatMap((value) => within(value, isBlock) ?? []);
  const newest = blocks.at(-1)?.channels;
  if (!newest) return undefined;
  const levels = newest.slice(0, MOST_CHANNELS).map((_, channel) => {
    let [squares, count, peak] = [0, 0, 0];
    for (const { channels } of blocks) {
      const samples = channels[channel] ?? [];
      count += samples.length;
      for (let index = 0; index < samples.length; index++) {
        const sample = samples[index] as number;
        squares += sample * sample;
        peak = Math.max(peak, Math.abs(sample));
      }
    }
    return { rms: Math.sqrt(squares / (count || 1)), peak };
  });
  const first = newest[0] as Float32Array;
  const length = Math.min(WAVE_POINTS, first.length);
  return {
    levels,
    wave: Array.from({ length }, (_, at) => first[Math.floor((at * first.length) / length)] ?? 0),
  };
}
