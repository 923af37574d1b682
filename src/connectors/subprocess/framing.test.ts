import { expect, test } from "vitest";
import { frame, messageReader } from "./framing.ts";

test("messages are read the same in pieces of any size", () => {
  const messages = [
    { id: 1, value: { data: Uint8Array.of(10, 10, 123) } },
    { id: 2, value: "é\n" },
  ];
  const stream = Buffer.concat([...messages.flatMap(frame), Buffer.from('\r\n{"id":3}\r\n')]);
  for (let size = 1; size <= stream.length; size++) {
    const heard = [];
    const read = messageReader((message) => heard.push(message));
    for (let start = 0; start < stream.length; start += size) read(stream.subarray(start, start + size));
    expect(heard).toEqual([{ ...messages[0], bytes: 3 }, { ...messages[1], bytes: 0 }, { id: 3 }]);
  }
});

test.each([
  ["a length that is too great", '{"bytes":1e12}\n', /bytes must be a whole number/],
  [
    "an array beyond the bytes",
    '{"value":{"$type":"uint8","offset":0,"length":2},"bytes":1}\nx',
    /lies outside/,
  ],
  ["an unknown type", '{"value":{"$type":"constructor"}}\n', /not a known \$type/],
  ["deep nesting", `{"value":${"[".repeat(9_999)}${"]".repeat(9_999)}}\n`, /nested more than/],
  ["an endless line", "x".repeat(2 ** 24 + 1), /a line is over/],
])("%s is refused", (_, text, error) => {
  expect(() => messageReader(() => {})(Buffer.from(text))).toThrow(error);
});
