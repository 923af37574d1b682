import { readFileSync } from "node:fs";
import fc from "fast-check";
import { fromBuffer, toBuffer } from "osc-min";
import { describe, expect, it } from "vitest";
import { lacksSharedData, sharedData } from "../../../test/support/needs.ts";
import { decodePacket } from "./decode.ts";
import { argumentsOf, encodeMessage } from "./encode.ts";
import { compilePattern } from "./pattern.ts";

const packed = (packet) => Buffer.from(toBuffer(packet).buffer);
const typesOf = (bytes) => fromBuffer(bytes).args.map(({ type }) => type);

function decode(packet) {
  const found = { messages: [], times: [], problems: [] };
  decodePacket(packet, {
    message(message, time) {
      found.messages.push(message);
      found.times.push(time);
    },
    malformed: (problem) => found.problems.push(problem),
  });
  return found;
}

describe("encoding", () => {
  it.each([0, 0.5, 1])("sends a fader at %d as the declared type, or else as a float", (level) => {
    const sent = ["f", "i", "d", undefined].flatMap((types) => typesOf(encodeMessage("/f", [level], types)));
    expect(sent).toEqual(["float", "integer", "double", "float"]);
  });

  it.each([0, 1, 2, 3, 4, 5, 6, 7, 8])("pads a blob of %i bytes only as far as it must", (size) => {
    const args = [new Uint8Array(size).fill(9), 7];
    const bytes = encodeMessage("/b", args, "bi");
    expect(bytes).toHaveLength(16 + 4 * Math.ceil(size / 4));
    expect(bytes).toEqual(packed({ address: "/b", args: [args[0], { type: "integer", value: 7 }] }));
    expect(decode(bytes).messages).toEqual([{ address: "/b", args }]);
  });

  it("agrees with another library on any text and floats, both ways", () => {
    const text = fc
      .string({ unit: "grapheme" })
      .filter((word) => word !== "bang" && !/[\0\ufeff]/.test(word));
    const values = fc.array(fc.oneof(text, fc.float({ noNaN: true }), fc.boolean(), fc.constant(null)));
    fc.assert(
      fc.property(values, (args) => {
        const bytes = packed({ address: "/é", args });
        expect(encodeMessage("/é", args, undefined)).toEqual(bytes);
        expect(decode(bytes).messages).toEqual([{ address: "/é", args }]);
      }),
      { seed: 1, numRuns: 300 },
    );
  });

  it.each([
    ["tr", [1700000000123457, "#ff8000"], [1700000000123457, "#ff8000ff"]],
    ["t", [2200000000000001], [2200000000000001]],
    ["iifs", [2.6, true, "1.5", 7], [3, 1, 1.5, "7"]],
    ["TT", [false, 1], [false, true]],
    ["iT", [4], [4, true]],
    ["", [4, 5], []],
  ])("converts values to the types %j", (types, args, received) => {
    expect(decode(encodeMessage("/x", args, types)).messages[0].args).toEqual(received);
  });

  it.each([
    ["ff", [1], /need 2 values, not 1/],
    ["f", [null], /null cannot be sent as OSC type f/],
    ["f", ["loud"], /"loud" cannot/],
    ["i", [2 ** 31], /cannot/],
    ["i", [Number.NaN], /cannot/],
    ["h", [2n ** 63n], /cannot/],
    ["s", ["a\0b"], /cannot/],
    ["m", [1, 2, 3, 256], /cannot/],
    ["b", [new Uint8Array(70_000)], /too large/],
  ])("refuses a value that does not suit %s, case %#", (types, args, message) => {
    expect(() => encodeMessage("/x", args, types)).toThrow(message);
  });

  it.each([
    [5, [5]],
    [{ address: "/a", args: [1, [2]] }, [1, 2]],
    [{ address: "/a", level: 1 }, [1]],
    [{ x: 1, at: { y: 2, z: Float32Array.of(3, 4) } }, [1, 2, 3, 4]],
  ])("finds the arguments in %j", (value, args) => expect(argumentsOf(value)).toEqual(args));
});

describe("decoding", () => {
  const message = { address: "/a", args: [1, [2, ["x"]]] };

  it("gives a bundle's tag as the time, exactly, and none for tag 1", () => {
    const now = { timetag: [0, 1], elements: [message] };
    const later = { timetag: [3908988805, 2 ** 31 + 4295], elements: [message, now] };
    const { messages, times } = decode(packed({ timetag: [0, 1], elements: [message, later] }));
    expect(messages).toEqual([message, message, message]);
    expect(times).toEqual([undefined, 1700000005500001, 1700000005500001]);
  });

  it("loses only the bad message in a bundle, and says so", () => {
    const { messages, problems } = decode(
      packed({ timetag: [0, 1], elements: [{ address: "bad" }, message] }),
    );
    expect([messages, problems]).toEqual([[message], ["it does not start with an address"]]);
  });

  it("refuses bundles without end", () => {
    let bundle = message;
    for (let depth = 0; depth < 100; depth++) bundle = { timetag: [0, 1], elements: [bundle] };
    expect(decode(packed(bundle)).problems).toEqual(["its bundles nest too deep"]);
  });

  it.each(["", "/a", "/a\0\0,f\0\0", "/a\0\0,q\0\0", "/a\0\0,]\0\0", "/a\0\0,b\0\0\xff\xff\xff\xfc"])(
    "counts %j",
    (text) => {
      expect(decode(Buffer.from(text, "latin1"))).toMatchObject({
        messages: [],
        problems: [expect.any(String)],
      });
    },
  );

  it("never throws on a damaged packet", () => {
    const whole = packed({
      timetag: [9, 9],
      elements: [message, { address: "/b", args: [Uint8Array.of(1), 5n] }],
    });
    const damage = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 });
    fc.assert(
      fc.property(damage, fc.nat(whole.length), (changes, length) => {
        const packet = Buffer.from(whole);
        for (const [at, byte] of changes) packet[at] = byte;
        for (const bytes of [packet, packet.subarray(0, length)]) expect(() => decode(bytes)).not.toThrow();
      }),
      { seed: 1, numRuns: 3_000 },
    );
  });
});

describe.skipIf(lacksSharedData())("the examples of OSC 1.0", () => {
  const examples = () => JSON.parse(readFileSync(sharedData("osc-examples.json"), "utf8"));

  it("reads and writes the published packets and strings", () => {
    for (const { hex, address, types, args } of examples().messages) {
      const rounded = args.map((arg, index) => (types[index] === "f" ? Math.fround(arg) : arg));
      expect(decode(Buffer.from(hex, "hex")).messages).toEqual([{ address, args: rounded }]);
      expect(encodeMessage(address, args, types).toString("hex")).toBe(hex);
    }
    for (const { text, hex } of examples().strings)
      expect(encodeMessage("/", [text], "s").toString("hex", 8)).toBe(hex);
  });

  it("dispatches the published patterns", () => {
    const { methods, bundle_patterns: patterns, groups_in_order: groups } = examples().dispatch;
    expect(patterns.map((pattern) => methods.filter(compilePattern(pattern)))).toEqual(groups);
  });
});
