import { expect, test } from "vitest";
import { encodeMessage } from "./messages.ts";
import { midiParser } from "./parser.ts";
import { choosePort } from "./system-port.ts";

function parse(hex) {
  const heard = [];
  const take = midiParser(
    (message) => heard.push(message),
    (loss) => heard.push(loss),
  );
  for (const byte of Buffer.from(hex, "hex")) take([byte]);
  return heard;
}

test.each([
  ["9f3c7f", { type: "note-on", channel: 16, note: 60, velocity: 127 }],
  ["a03c01", { type: "note-pressure", channel: 1, note: 60, value: 1 }],
  ["b1077f", { type: "control", channel: 2, controller: 7, value: 127 }],
  ["c005", { type: "program", channel: 1, value: 5 }],
  ["d040", { type: "pressure", channel: 1, value: 64 }],
  ["e00040", { type: "pitch-bend", channel: 1, value: 0 }],
  ["e07f7f", { type: "pitch-bend", channel: 1, value: 8191 }],
  ["f20102", { type: "song-position", value: 257 }],
  ["f07e7f0601f7", { type: "sysex", data: [0x7e, 0x7f, 6, 1] }],
  ["fa", { type: "start" }],
])("%s is %j", (hex, message) => {
  expect(parse(hex)).toEqual([message]);
  expect(Buffer.from(encodeMessage(message, 9)).toString("hex")).toBe(hex);
});

test("the parser finds its feet after stray bytes, a cut message and an endless sysex", () => {
  const program = (value) => ({ type: "program", channel: 1, value });
  expect(parse(`3c40903cc001fe02f30405f0${"00".repeat(70_000)}f7c003`)).toEqual([
    "a MIDI message was cut short",
    program(1),
    program(2),
    { type: "song", value: 4 },
    "a sysex message was over 65536 bytes",
    program(3),
  ]);
});

test.each([
  [60, /is a record/],
  [{ type: "noteon" }, /Did you mean "note-on"/],
  [{ type: "control", controller: 1 }, /value must be a number/],
  [{ type: "program", value: 1, channel: 0 }, /channel must be a number from 1 to 16/],
  [{ type: "sysex", data: [0xf7] }, /from 0 to 127/],
])("%j is refused", (message, error) => expect(() => encodeMessage(message, 1)).toThrow(error));

test("a port is chosen only where the name leaves no doubt", () => {
  const names = ["Synth 2", "Synth", "Keystation"];
  expect(["Synth", "keys"].map((device) => choosePort(names, device))).toEqual([1, 2]);
  expect(() => choosePort(names)).toThrow(
    /several MIDI ports fit. Set device to one of: Synth 2, Synth, Keystation/,
  );
  expect(() => choosePort(names, "Drums")).toThrow(/no MIDI port is named "Drums"/);
});
