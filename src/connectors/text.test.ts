import { describe, expect, it } from "vitest";
import { LineDecoder } from "./line-decoder.ts";
import { decodeText, isEncoding } from "./text.ts";

const TEXT = "time,°C,€\r\n1,café,“x”\n";
const utf16 = (text) => Buffer.from(text, "utf16le");
const SAVED = {
  "UTF-8": Buffer.from(TEXT),
  "UTF-8 with a mark": Buffer.from(`\ufeff${TEXT}`),
  "UTF-16LE": utf16(TEXT),
  "UTF-16LE with a mark": utf16(`\ufeff${TEXT}`),
  "UTF-16BE": utf16(TEXT).swap16(),
  "UTF-16BE with a mark": utf16(`\ufeff${TEXT}`).swap16(),
  "Windows-1252": Buffer.from("time,\xb0C,\x80\r\n1,caf\xe9,\x93x\x94\n", "latin1"),
};

function decodeInChunks(bytes, size) {
  const decoder = new LineDecoder();
  let text = "";
  for (let start = 0; start < bytes.length; start += size) {
    text += decoder.write(bytes.subarray(start, start + size));
  }
  return text + decoder.end();
}

describe.each(Object.entries(SAVED))("%s", (_, bytes) => {
  it("reads whole", () => expect(decodeText(bytes)).toBe(TEXT));
  it.each([1, 2, 3, 5])("reads in chunks of %i", (size) => expect(decodeInChunks(bytes, size)).toBe(TEXT));
});

it.each(["", "a", "é", "日本語🎻"])("reads %j at any cut", (text) => {
  for (const size of [1, 2, 3]) expect(decodeInChunks(Buffer.from(text), size)).toBe(text);
});

it("keeps the UTF-8 lines of a log that another program added to", () => {
  const bytes = Buffer.concat([Buffer.from("é\n"), Buffer.from("é\n", "latin1")]);
  for (const size of [1, 99]) expect(decodeInChunks(bytes, size)).toBe("é\né\n");
});

it("reads Windows-1252 that shows only after many plain lines", () => {
  const text = `${"1,2\n".repeat(50_000)}3,5 µm\n`;
  expect(decodeInChunks(Buffer.from(text, "latin1"), 32_768)).toBe(text);
});

it("cuts no character of a long line", () => {
  const text = "🎻é".repeat(40_000);
  expect(decodeInChunks(Buffer.from(text), 30_001)).toBe(text);
});

it("reads a short line of UTF-16 by its mark", () => {
  expect(decodeText(utf16("\ufeff1\n"))).toBe("1\n");
  expect(decodeText(utf16("\ufeff1\n").swap16())).toBe("1\n");
});

it("reads an encoding that is named", () => {
  expect(decodeText(Buffer.from([0x89, 0xb7, 0x93, 0x78]), "shift_jis")).toBe("温度");
  expect(decodeText(Buffer.from([0xa3, 0xf3, 0x64, 0x9f]), "windows-1250")).toBe("Łódź");
  expect([isEncoding("latin2"), isEncoding("klingon")]).toEqual([true, false]);
});

it("reads a table of numbers in UTF-16 with no mark", () => {
  const table = "23:59:58.120 -> 1,2\r\n".repeat(200);
  expect(decodeText(utf16(table))).toBe(table);
  expect(decodeText(utf16(table).swap16())).toBe(table);
});

it.each(["1,2\n\0\0\0", "\0\0\0\0 1,2\n", "t,°C\n1,2\0\0\0", "\x1b[0;32m21 °C\x1b[0m\n"])(
  "reads the log %j, with a power cut's zeros or a board's colours",
  (text) => {
    for (const saved of ["utf8", "latin1"]) expect(decodeInChunks(Buffer.from(text, saved), 99)).toBe(text);
  },
);
