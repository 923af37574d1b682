import type { AudioBlock } from "../../core/kinds.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { isWholeFrame } from "../../operators/media/values.ts";
import { resizeNearest } from "../../operators/media/vision/scaling.ts";
import type { PictureHeading, Sound } from "../protocol.ts";

const DEEPEST = 6;
const MOST_ITEMS = 32;
const MOST_PARTS = 200;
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

/** A small copy of any value, which JSON can hold. */
export function previewOf(value: unknown, scrub: (text: string) => string): unknown {
  let partsLeft = MOST_PARTS;
  const copy = (part: unknown, depth: number): unknown => {
    partsLeft--;
    if (typeof part === "number") return Number.isFinite(part) ? part : String(part);
    if (typeof part === "boolean" || part === null || part === undefined) return part ?? null;
    if (typeof part !== "object") {
      const text = scrub(String(part).slice(0, 4 * LONGEST_TEXT));
      return text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
    }
    if (isWholeFrame(part)) return `${part.width}×${part.height} ${part.format}`;
    if (isBlock(part)) return `${part.channels.length} × ${part.channels[0]?.length} samples`;
    if (depth === DEEPEST || partsLeft <= 0) return "…";
    if (Array.isArray(part) || ArrayBuffer.isView(part)) {
      const list = part as ArrayLike<unknown>;
      const length = Math.min(list.length, MOST_ITEMS);
      const items = Array.from({ length }, (_, index) => copy(list[index], depth + 1));
      return list.length > length ? [...items, `… ${list.length - length} more`] : items;
    }
    const names = Object.keys(part).slice(0, MOST_ITEMS);
    return Object.fromEntries(names.map((name) => [copy(name, 0), copy(ownMember(part, name), depth + 1)]));
  };
  try {
    return copy(value, 0);
  } catch {
    return "a value that cannot be shown";
  }
}

/** The binary message for the frame in a value, if there is one, shrunk to fit a square. */
export function pictureOf(value: unknown, of: string, side: number): Buffer | undefined {
  const frame = within(value, isWholeFrame);
  if (!frame) return undefined;
  const scale = Math.min(1, side / Math.max(frame.width, frame.height));
  const [width, height] = [Math.ceil(frame.width * scale), Math.ceil(frame.height * scale)];
  const heading: PictureHeading = { of, width, height, channels: frame.format === "rgb24" ? 3 : 1 };
  const json = Buffer.from(JSON.stringify(heading));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return Buffer.concat([length, json, (scale < 1 ? resizeNearest(frame, width, height) : frame).data]);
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
