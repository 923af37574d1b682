import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import type { CableParams } from "./cable.ts";

const CHANNEL = { type: "number", integer: true, min: 1, max: 16 } as const;

const CABLE_PARAMS = {
  device: {
    type: "string",
    summary: "A port's name, or part of it. Needs the package `@julusian/midi`. The only port if absent.",
  },
  path: { type: "path", summary: "A raw device such as `/dev/snd/midiC1D0`, or a named pipe, in its place." },
} as const;

function check({ device, path }: CableParams): ParamMistake[] {
  return device !== undefined && path !== undefined
    ? [{ param: "path", message: 'Give "device" or "path", not both.' }]
    : [];
}

function access({ device, path }: CableParams): string[] {
  return [`device:${path ?? device ?? "midi"}`];
}

export const midiIn = defineOperator({
  name: "midi-in",
  role: "sensor",
  summary: 'Emits MIDI messages, such as `{ type: "note-on", channel, note, velocity }`.',
  description: "Clock ticks and time code leave by the port `timing`.",
  example: { device: "Keystation" },
  params: { ...CABLE_PARAMS, channel: { ...CHANNEL, summary: "The one channel to hear. All if absent." } },
  output: "record",
  ports: () => ({ timing: "record" }),
  check,
  access,
  listen: async (context) => (await import("./connection.ts")).listenToMidi(context),
});

export const midiOut = defineOperator({
  name: "midi-out",
  role: "actuator",
  physical: true,
  summary: "Sends a MIDI message, or a list of them, in the form that `midi-in` emits.",
  description: "Notes that still sound when the run ends are released.",
  example: { device: "Synth", channel: 2 },
  params: { ...CABLE_PARAMS, channel: { ...CHANNEL, default: 1, summary: "For messages that name none." } },
  check,
  access,
  open: async (context) => (await import("./connection.ts")).openPlayer(context),
  process: (value, { resource }) => resource.play(value),
  close: (player) => player.close(),
});
