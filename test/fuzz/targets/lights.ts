import assert from "node:assert";
import { isPollFor } from "../../../src/connectors/dmx/art-poll.ts";
import { Desks } from "../../../src/connectors/dmx/desks.ts";
import { parseFixture } from "../../../src/connectors/dmx/fixture-file.ts";
import { lookOf } from "../../../src/connectors/dmx/look.ts";
import { artnetWire, readArtnet, readSacn, sacnWire } from "../../../src/connectors/dmx/packets.ts";
import { PATCH_PARAMS } from "../../../src/connectors/dmx/params.ts";
import { patchOf } from "../../../src/connectors/dmx/patch.ts";
import { Playback } from "../../../src/connectors/dmx/playback.ts";
import { lightOf } from "../../../src/connectors/floor-view/lights.ts";
import { Board } from "../../../src/connectors/panel/board.ts";
import { controlsOf, holdsValue, valueFor } from "../../../src/connectors/panel/controls.ts";
import { parseRemembered } from "../../../src/connectors/panel/memory.ts";
import { Phone } from "../../../src/connectors/panel/phone.ts";
import { checkParams } from "../../../src/workflow/params.ts";
import { byteMutator, mutateJson, mutateValue, pick } from "../mutate.ts";
import { isPlainError } from "./errors.ts";

const LEVELS = Uint8Array.of(1, 2, 255);

function hear(frame) {
  if (!frame) return;
  assert(frame.levels.length <= 512 && frame.priority <= 200);
  const desks = new Desks(1);
  desks.hear("desk", frame, 0);
  assert.equal(desks.merged().length, 512);
}

// Edits mostly fall among the levels of a whole packet, so the second has only three.
const sacn = sacnWire(1, 100, new Uint8Array(16)).packet(LEVELS);
const shortSacn = Object.assign(Buffer.from(sacn.subarray(0, 129)), { 123: 0, 124: 4 });

export const sacnPacket = {
  make: byteMutator([sacn, shortSacn]),
  feed: (packet) => hear(readSacn(packet)),
  refuses: isPlainError,
};

export const artnetPacket = {
  make: byteMutator([artnetWire(1).packet(LEVELS), "Art-Net\0\0\x20\0\x0e\x20\0\0\x05\0\x01"]),
  feed(packet) {
    isPollFor(packet, 1);
    hear(readArtnet(packet));
  },
  refuses: isPlainError,
};

const FIXTURE = {
  name: "Head",
  physical: { lens: { degreesMinMax: [10, 20] } },
  matrix: { pixelCount: [2, 1, 1], pixelGroups: { All: "all" } },
  wheels: { Wheel: { slots: [{ type: "Open" }, { type: "Color", name: "Red", colors: ["#ff0000"] }] } },
  availableChannels: {
    Pan: {
      fineChannelAliases: ["Pan fine"],
      defaultValue: "50%",
      capability: { type: "Pan", angleStart: "0deg", angleEnd: "540deg" },
    },
    Dimmer: { capability: { type: "Intensity", brightnessStart: "bright", brightnessEnd: "off" } },
    Wheel: {
      capabilities: [
        { dmxRange: [0, 9], type: "WheelSlot", slotNumber: 1, switchChannels: { Either: "Dimmer" } },
        { dmxRange: [10, 255], type: "WheelSlot", slotNumber: 2, switchChannels: { Either: "Pan" } },
      ],
    },
  },
  templateChannels: { "Red $pixelKey": { capability: { type: "ColorIntensity", color: "Red" } } },
  modes: [
    {
      name: "All",
      channels: [
        ...["Pan", "Pan fine", "Wheel", "Either", null],
        {
          insert: "matrixChannels",
          repeatFor: "eachPixelXYZ",
          channelOrder: "perPixel",
          templateChannels: ["Red $pixelKey"],
        },
      ],
    },
  ],
};
const FIXTURE_WORDS = [
  "Pan",
  "Tilt",
  "Intensity",
  "Pan fine",
  "eachPixelGroup",
  "eachPixelXXX",
  "16bit",
  "200%",
  "1e999deg",
];

const patchWith = (params, type) =>
  patchOf({ ...checkParams(params, PATCH_PARAMS), universe: 1 }, () => type);

/** Whatever is accepted must give levels that lie within their channels, and a light that can be drawn. */
function show(value, patch) {
  const playback = new Playback(patch, () => {});
  playback.set(lookOf(value, patch), undefined, 0);
  const [{ levels, bytes }] = playback.painted();
  assert(levels.every((level) => level >= 0 && level <= 1));
  for (const patched of patch.fixtures.values()) {
    const { brightness, centre } = lightOf(patched, bytes.subarray(patched.address), [8, 6], 0.5);
    assert([brightness, ...centre].every(Number.isFinite));
  }
}

export const fixtureFile = {
  make: (random) => mutateJson(FIXTURE, random, FIXTURE_WORDS),
  feed(text) {
    const patch = patchWith({ fixture: "it.json" }, parseFixture(text, undefined));
    for (const value of [{}, "#ff8800", { master: 0.5, dimmer: 1, pan: 90 }]) show(value, patch);
  },
  refuses: isPlainError,
};

const rig = patchWith(
  {
    channels: { haze: { at: 100, bits: 16 } },
    types: { file: "it.json" },
    fixtures: { a: { type: "head", at: 1 }, b: { type: "file", at: 20 }, c: { type: "rgbw", at: 40 } },
  },
  parseFixture(JSON.stringify(FIXTURE), undefined),
);
const LOOK = {
  a: { pan: 90, tilt: { dmx: 9 }, color: "#ff8800" },
  b: { wheel: "red", color: ["#f00", null] },
  c: 0.5,
  haze: 3,
  200: [1, true, "#01020304"],
  master: 0.5,
  blackout: false,
};

export const look = {
  make: (random) => mutateValue(LOOK, random, ["dimmer", "dmx", "color", "slot 2", "#12345", "511"]),
  feed: (value) => show(value, rig),
  refuses: isPlainError,
};

const CONTROLS = controlsOf({
  ...Object.fromEntries(
    ["button", "toggle", "fader", "xy", "color", "readout", "touch", "motion"].map((type) => [type, type]),
  ),
  cues: { type: "cues", list: ["dawn"] },
});
const ENTRIES = { fader: { value: 0.5, version: 7 }, xy: { value: { x: 0, y: 1 }, version: 8 } };
const INPUTS = Object.entries({
  button: true,
  toggle: true,
  fader: 0.5,
  xy: { x: 0, y: 1 },
  color: "#ff8800",
  cues: "dawn",
  touch: [{ id: 1, x: 0, y: 1 }],
  motion: { acceleration: { x: 1, y: 2, z: 3 } },
}).map(([control, value]) => ({ type: "input", control, value, at: 1, id: 1 }));

function withBoard(use) {
  const emit = (value, time = 0) => assert(value !== undefined && Number.isFinite(time));
  const context = { emit, drop() {}, clock: { now: () => 1_000 } };
  const board = new Board(CONTROLS, context);
  use(board, context);
  const entries = board.entriesOf();
  for (const control of [...CONTROLS.values()].filter(holdsValue))
    assert.notEqual(valueFor(control, entries[control.name].value), undefined);
}

export const panelMessages = {
  make: (random) =>
    [{ type: "hello", phone: "ana", entries: ENTRIES }, { type: "ping", sent: 1 }, pick(random, INPUTS)].map(
      (message) =>
        random() < 0.5
          ? mutateJson(message, random, [...CONTROLS.keys(), "hello", "input"])
          : JSON.stringify(message),
    ),
  feed: (texts) =>
    withBoard((board, context) => {
      const phone = new Phone({ board, context, title: "", takesOffers: true, send: JSON.stringify });
      for (const text of texts) phone.hear(text);
      phone.leave();
    }),
  refuses: isPlainError,
};

export const panelFile = {
  make: (random) =>
    mutateJson(
      {
        format: "tutti-panel",
        version: 1,
        token: "abcdefgh",
        entries: ENTRIES,
        certificate: { cert: "", key: "" },
      },
      random,
    ),
  feed: (text) => withBoard((board) => board.merge(parseRemembered(text).entries)),
  refuses: isPlainError,
};
