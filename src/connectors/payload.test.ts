import { expect, test } from "vitest";
import { decodePayload, encodePayload } from "./payload.ts";

test.each([
  ["\ufeff21.5\r\n", 21.5],
  ["007", "007"],
  ["", ""],
  [
    '[9007199254740993, 9007199254740991, 0.12345678901234567, "\\"9007199254740993"]',
    ["9007199254740993", 2 ** 53 - 1, 0.12345678901234566, '"9007199254740993'],
  ],
  ['{"t":nan,"h":41}', { t: null, h: 41 }],
  ['[NaN, -nan, inf, -Infinity, ovf, "nan", {"inf": 1}]', [null, null, null, null, null, "nan", { inf: 1 }]],
  ["nan", null],
  ["inf", "inf"],
  ["[banana] nan", "[banana] nan"],
  [[0xff, 0], Uint8Array.of(0xff, 0)],
])("%j reads as %j", (payload, value) => expect(decodePayload(Buffer.from(payload), "auto")).toEqual(value));

test("a format that was asked for is held to", () => {
  expect(decodePayload(Buffer.from("1"), "text")).toBe("1");
  expect(() => decodePayload(Buffer.from("ON"), "json")).toThrow(/JSON/);
  expect(() => decodePayload(Buffer.of(0xff), "text")).toThrow(/UTF-8/);
});

test.each(["auto", "json"])("as %s, a message may nest 200 deep and no more", (format) => {
  const nested = (depth) => Buffer.from(`${"[".repeat(depth)}${"]".repeat(depth)}`);
  expect(JSON.stringify(decodePayload(nested(200), format))).toBe(String(nested(200)));
  for (const depth of [201, 5_000]) expect(() => decodePayload(nested(depth), format)).toThrow(/200 deep/);
});

test("typed arrays within a value become lists", () => {
  expect(encodePayload({ a: Buffer.of(1), b: Float32Array.of(0.5), c: 1n, d: 2n ** 60n })).toBe(
    '{"a":[1],"b":[0.5],"c":1,"d":"1152921504606846976"}',
  );
});

test("what JSON has no form for is sent as a log would write it, and not as an empty record", () => {
  const { buffer } = Uint8Array.of(7);
  const value = [new Map([["a", 1]]), new Set([2]), buffer, new DataView(buffer), new Date(0)];
  expect(encodePayload(value)).toBe('[{"a":1},[2],[7],[7],"1970-01-01T00:00:00.000Z"]');
});
