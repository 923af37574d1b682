import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";

export const CHANNEL_COUNT = 512;

/** Levels from 0 to 255, by channel number from 1. */
export type Look = Map<number, number>;

export interface Patch {
  readonly channel: number;
  readonly channels: Readonly<Record<string, number>> | undefined;
  readonly full: number;
}

function shown(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  return typeof value === "object" && value !== null ? "a nested value" : String(value);
}

function levelsOf(item: unknown, full: number): number[] {
  if (typeof item === "boolean") return [item ? 255 : 0];
  if (typeof item === "number" && !Number.isNaN(item)) {
    return [Math.round(255 * Math.min(Math.max(item / full, 0), 1))];
  }
  if (typeof item === "string" && /^#([\da-f]{2}){3,4}$/i.test(item)) {
    return [...Buffer.from(item.slice(1), "hex")];
  }
  throw new Error(`${shown(item)} is not a level: use a number, true, false or a colour such as "#ff8800"`);
}

function setFrom(look: Look, first: number, value: unknown, full: number): void {
  const items = Array.isArray(value) || ArrayBuffer.isView(value) ? (value as unknown[]) : [value];
  let channel = first;
  for (const item of items) {
    // A missing reading must not black a lamp out.
    for (const level of item === null || item === undefined ? [undefined] : levelsOf(item, full)) {
      if (channel < 1 || channel > CHANNEL_COUNT) {
        throw new Error(`there is no channel ${channel}: a universe has channels 1 to ${CHANNEL_COUNT}`);
      }
      if (level !== undefined) look.set(channel, level);
      channel++;
    }
  }
}

/** Reads a level, a list of them, or a record of either by channel. One bad part refuses the whole. */
export function lookOf(value: unknown, { channel, channels, full }: Patch): Look {
  const look: Look = new Map();
  if (!isRecord(value) || ArrayBuffer.isView(value)) {
    setFrom(look, channel, value, full);
    return look;
  }
  for (const [name, member] of Object.entries(value)) {
    const place =
      (ownMember(channels, name) as number | undefined) ?? (/^\d+$/.test(name) ? Number(name) : undefined);
    if (place === undefined) {
      const hint = channels ? suggest(name, Object.keys(channels)) : "Number it, or name it in channels.";
      throw new Error(`no channel is named ${shown(name)}. ${hint}`);
    }
    // It would be the last channel of the fixture before this one.
    if (place === 0) throw new Error("there is no channel 0: channels are counted from 1");
    setFrom(look, channel + place - 1, member, full);
  }
  return look;
}
