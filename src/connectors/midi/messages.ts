import { suggest } from "../../core/suggest.ts";
import { isRecord } from "../../core/value-path.ts";

export const SYSEX = 0xf0;
export const SYSEX_END = 0xf7;
export const NOTE_OFF = 0x80;
export const NOTE_ON = 0x90;
const CENTRE_OF_BEND = 8_192;

/** Each type's status byte, and the names of its data bytes. A pair of bytes that is one number is `wide`. */
const TYPES: Readonly<
  Record<string, { status: number; fields: readonly string[]; wide?: { zero: number } }>
> = {
  "note-off": { status: NOTE_OFF, fields: ["note", "velocity"] },
  "note-on": { status: NOTE_ON, fields: ["note", "velocity"] },
  "note-pressure": { status: 0xa0, fields: ["note", "value"] },
  control: { status: 0xb0, fields: ["controller", "value"] },
  program: { status: 0xc0, fields: ["value"] },
  pressure: { status: 0xd0, fields: ["value"] },
  "pitch-bend": { status: 0xe0, fields: ["value"], wide: { zero: CENTRE_OF_BEND } },
  "quarter-frame": { status: 0xf1, fields: ["value"] },
  "song-position": { status: 0xf2, fields: ["value"], wide: { zero: 0 } },
  song: { status: 0xf3, fields: ["value"] },
  tune: { status: 0xf6, fields: [] },
  clock: { status: 0xf8, fields: [] },
  start: { status: 0xfa, fields: [] },
  continue: { status: 0xfb, fields: [] },
  stop: { status: 0xfc, fields: [] },
  reset: { status: 0xff, fields: [] },
};

const BY_STATUS = new Map(Object.entries(TYPES).map(([type, shape]) => [shape.status, { type, ...shape }]));

export interface MidiMessage {
  type: string;
  [field: string]: unknown;
}

function withoutChannel(status: number): number {
  return status < SYSEX ? status & 0xf0 : status;
}

/** How many data bytes follow a status byte, or nothing for one that carries no message. */
export function dataLengthOf(status: number): number | undefined {
  const shape = BY_STATUS.get(withoutChannel(status));
  return shape?.wide ? 2 : shape?.fields.length;
}

export function decodeMessage(status: number, data: readonly number[]): MidiMessage {
  const shape = BY_STATUS.get(withoutChannel(status));
  if (!shape) return { type: "sysex", data: [...data] };
  const [first = 0, second = 0] = data;
  // Keyboards release a note by striking it with no velocity.
  const message: MidiMessage = { type: shape.status === NOTE_ON && second === 0 ? "note-off" : shape.type };
  if (status < SYSEX) message.channel = (status & 0x0f) + 1;
  for (const [index, field] of shape.fields.entries()) {
    message[field] = shape.wide ? first + (second << 7) - shape.wide.zero : data[index];
  }
  return message;
}

function within(name: string, value: unknown, least: number, most: number): number {
  const rounded = typeof value === "number" ? Math.round(value) : Number.NaN;
  if (rounded >= least && rounded <= most) return rounded;
  throw new Error(`${name} must be a number from ${least} to ${most}, and is ${JSON.stringify(value)}`);
}

export function encodeMessage(message: unknown, defaultChannel: number): number[] {
  if (!isRecord(message) || typeof message.type !== "string") {
    throw new Error('a MIDI message is a record such as { type: "note-on", note: 60, velocity: 100 }');
  }
  const { type, channel = defaultChannel, data } = message;
  if (type === "sysex") {
    if (!Array.isArray(data) && !(data instanceof Uint8Array)) throw new Error("sysex needs a list as data");
    return [SYSEX, ...[...data].map((byte) => within("each byte of data", byte, 0, 127)), SYSEX_END];
  }
  const shape = Object.hasOwn(TYPES, type) ? TYPES[type] : undefined;
  if (!shape)
    throw new Error(`no MIDI message is a "${type}". ${suggest(type, [...Object.keys(TYPES), "sysex"])}`);
  const status = shape.status < SYSEX ? shape.status + within("channel", channel, 1, 16) - 1 : shape.status;
  if (shape.wide) {
    const value =
      shape.wide.zero + within("value", message.value, 0 - shape.wide.zero, 16_383 - shape.wide.zero);
    return [status, value & 0x7f, value >> 7];
  }
  // 64 is what a keyboard that cannot sense velocity sends.
  const fields: Record<string, unknown> = { velocity: 64, ...message };
  return [status, ...shape.fields.map((field) => within(field, fields[field], 0, 127))];
}
