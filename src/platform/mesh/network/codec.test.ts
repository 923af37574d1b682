import { expect, test } from "vitest";
import { decodeMessage, encodeMessage } from "./codec.ts";

test("one large message does not make every later buffer as large", () => {
  const pixels = new Uint8Array(2 ** 22).fill(7);
  const large = encodeMessage({ pixels });
  const small = Array.from({ length: 200 }, (_, serial) => encodeMessage({ serial }));
  expect(small.at(-1).buffer.byteLength).toBeLessThan(2 ** 20);
  expect(small.map((bytes) => decodeMessage(bytes).serial)).toEqual([...small.keys()]);
  expect(Buffer.compare(decodeMessage(large).pixels, pixels)).toBe(0);
});
