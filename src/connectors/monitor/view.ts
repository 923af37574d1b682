import type { VideoFrame } from "../../core/kinds.ts";
import { isRecord } from "../../core/value-path.ts";
import { isWholeFrame } from "../../operators/media/values.ts";

const MOST_FRAMES = 8;
const MOST_ITEMS = 200;
const MOST_CHARACTERS = 1_000;
const DEEPEST = 8;
const LINE_WIDTH = 60;

export interface View {
  readonly frames: readonly (readonly [name: string, frame: VideoFrame])[];
  readonly text: string;
}

function clip(text: string): string {
  return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
}

/** Text for people, of bounded length whatever the value holds. */
function preview(value: unknown, depth: number, budget: { items: number }): string {
  if (typeof value === "string") return depth === 0 ? clip(value) : JSON.stringify(clip(value));
  if (typeof value === "number" && !Number.isInteger(value)) {
    return Math.abs(value) < 1_000 ? String(Number(value.toPrecision(6))) : value.toFixed(3);
  }
  if (typeof value !== "object" || value === null) return String(value);
  if (ArrayBuffer.isView(value)) return `${value.constructor.name} of ${value.byteLength} bytes`;
  if (value instanceof Date) return String(value.toJSON());
  if (depth === DEEPEST) return "…";
  const isList = Array.isArray(value);
  const lines: string[] = [];
  for (const [name, member] of isList ? value.entries() : Object.entries(value)) {
    if (budget.items-- <= 0) {
      lines.push("…");
      break;
    }
    lines.push((isList ? "" : `${clip(String(name))}: `) + preview(member, depth + 1, budget));
  }
  if (depth === 0 && !isList) return lines.join("\n");
  const [open, close] = isList ? "[]" : "{}";
  const flat = lines.join(", ");
  if (flat.length <= LINE_WIDTH && !flat.includes("\n")) return `${open}${flat}${close}`;
  return `${open}\n  ${lines.join("\n").replaceAll("\n", "\n  ")}\n${close}`;
}

/** Splits a value into the frames to draw and the text to print. */
export function viewOf(value: unknown): View {
  if (isWholeFrame(value)) return { frames: [["", value]], text: "" };
  const members = isRecord(value) && !ArrayBuffer.isView(value) ? Object.entries(value) : [];
  const frames = members
    .filter((member): member is [string, VideoFrame] => isWholeFrame(member[1]))
    .slice(0, MOST_FRAMES);
  const rest =
    frames.length > 0
      ? Object.fromEntries(members.filter(([name]) => !frames.some(([drawn]) => drawn === name)))
      : value;
  return { frames, text: preview(rest, 0, { items: MOST_ITEMS }) };
}
