import { describe, expect, it } from "vitest";
import { decodeText, TextStreamDecoder } from "./text.ts";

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
  const decoder = new TextStreamDecoder();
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

it("keeps the UTF-8 lines of a file that another program added to", () => {
  expect(decodeText(Buffer.concat([Buffer.from("é\n"), Buffer.from("é\n", "latin1")]))).toBe("é\né\n");
});
