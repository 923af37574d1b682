import assert from "node:assert";
import { readState, stateText } from "../../../src/connectors/home-assistant/states.ts";
import { midiParser } from "../../../src/connectors/midi/parser.ts";
import { compileTopic } from "../../../src/connectors/mqtt/topic-template.ts";
import { decodePacket } from "../../../src/connectors/osc/decode.ts";
import { encodeMessage } from "../../../src/connectors/osc/encode.ts";
import { compilePattern } from "../../../src/connectors/osc/pattern.ts";
import { decodePayload } from "../../../src/connectors/payload.ts";
import { frame, messageReader } from "../../../src/connectors/subprocess/framing.ts";
import { byteMutator, inPieces } from "../mutate.ts";
import { isPlainError } from "./errors.ts";

function bundleOf(...elements) {
  const sized = elements.flatMap((element) => [Buffer.from([0, 0, 0, element.length]), element]);
  return Buffer.concat([Buffer.from("#bundle\0\xe9\0\0\0\0\0\0\x01", "latin1"), ...sized]);
}

const MESSAGES = [
  encodeMessage("/a/b", [1, 0.5, "é"], "ifs"),
  encodeMessage("/b", [new Uint8Array(5), 7, 0.25], "bhd"),
  Buffer.from("/c\0\0,[T[N]]tcrmI\0\0\0\0aaaabbbbccccddddeeee"),
];

export const oscPacket = {
  make: byteMutator(
    [...MESSAGES, bundleOf(MESSAGES[0], bundleOf(MESSAGES[1]))],
    [..."ifsbhdtScrmTFNI", "#bundle\0"],
  ),
  feed: (packet) =>
    decodePacket(packet, {
      message: ({ address }, time = 0) => assert(address.startsWith("/") && Number.isSafeInteger(time)),
      malformed() {},
    }),
  refuses: () => false,
};

const mutatePattern = byteMutator(
  ["/d/*/x", "//x?", "/[a-c!]/[!0-9]", "/{ab,a,}*{b,c}"],
  ["*a", "//", "{,}"],
);
const mutateAddress = byteMutator(["/d/1/x", "/a/b/xy", "/aaaaaaaaaaaaaaaaaaaaaaaab"]);

export const oscPattern = {
  make: (random) => [mutatePattern, mutateAddress].map((mutate) => String(mutate(random)).slice(0, 1_024)),
  feed: ([pattern, address]) => void compilePattern(pattern)?.(address),
  refuses: () => false,
};

const mutateMidi = byteMutator(
  ["903c403e40f8803c00", "f07e0102f7b00764", "e00040c005f20102f6fe"].map((hex) => Buffer.from(hex, "hex")),
);

export const midi = {
  make: (random) => inPieces(mutateMidi(random), random),
  feed(pieces) {
    const onMessage = (message) => assert(Object.values(message).every((field) => field || field === 0));
    pieces.forEach(midiParser(onMessage, () => {}));
  },
  refuses: () => false,
};

export const ODD_DATA = [
  { width: 2, data: new Uint8Array(4), channels: [new Float32Array(2)] },
  [Number.NaN, 5n, undefined, new Date(5)],
  new Map([[1, new Set([{ $type: "own" }])]]),
];
export const PACKED_TYPES = "number bigint date map set record float64 dataview buffer $type value".split(
  " ",
);

const mutateFrames = byteMutator(
  [
    '{"tutti":1}\n{"id":1,"values":[1,"é"]}\n',
    ...ODD_DATA.map((value) => Buffer.concat(frame({ id: 1, value }))),
  ],
  PACKED_TYPES,
);

export const subprocessFraming = {
  make: (random) => inPieces(mutateFrames(random), random),
  feed: (pieces) => pieces.forEach(messageReader(() => {})),
  refuses: isPlainError,
};

export const payload = {
  make: byteMutator(['{"a":[1.5,"é\\"",12345678901234567890]}', "-1234567890123456.5e3", '{"t":nan}', "on"]),
  feed: (bytes) => assert.notEqual(typeof decodePayload(bytes, "auto"), "undefined"),
  refuses: (error) => /nests more than/.test(error.message),
};

const mutateWord = byteMutator(["ON", "0.5", "day", "1e-3", "hall"], ["/", "+", "#", "$", "{key}", "None"]);
const fillTopic = compileTopic("{a}/x/{b.c}");
const CONTROLS = [
  { type: "switch" },
  { type: "number", min: 0, max: 1 },
  { type: "select", options: ["day"] },
];

export const brokerText = {
  make: (random) => mutateWord.text(random),
  feed(text) {
    for (const control of CONTROLS) {
      let state = null;
      try {
        state = readState(text, control);
      } catch (error) {
        if (isPlainError(error)) continue;
        throw error;
      }
      assert(readState(stateText(state, control), control) === state, "a command is shown as it was read");
    }
    assert.match(fillTopic({ a: text, b: { c: text } }), /^[^$/+#][^/+#]*\/x\/[^/+#]+$/);
  },
  refuses: isPlainError,
};
