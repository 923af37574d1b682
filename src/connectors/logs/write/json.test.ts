import fc from "fast-check";
import { expect, it } from "vitest";
import { ByteWriter } from "./byte-writer.ts";
import { writeJsonLine } from "./json.ts";

it("writes any JSON value as JSON.stringify does", () => {
  const keys = fc.option(fc.string({ unit: "binary" }), { nil: undefined });
  const values = fc.oneof(
    fc.jsonValue(),
    fc.jsonValue({ stringUnit: "binary" }),
    fc.constant(["\ud800", undefined]),
  );
  fc.assert(
    fc.property(fc.maxSafeInteger(), keys, values, (time, key, value) => {
      const bytes = new ByteWriter(8);
      writeJsonLine(time, key, value, bytes);
      expect(bytes.take().toString()).toBe(`${JSON.stringify({ time, key, value })}\n`);
    }),
    { seed: 1, numRuns: 1_000 },
  );
});
