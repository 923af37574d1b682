import fc from "fast-check";
import { expect, it } from "vitest";
import { ByteWriter } from "./byte-writer.ts";

it("writes each number and text as String does", () => {
  const decimal = fc.tuple(fc.maxSafeInteger(), fc.nat(16), fc.nat(8)).map(([digits, length, places]) => {
    return Number(`${String(digits).slice(0, length + 2)}e-${places}`);
  });
  const items = fc.array(
    fc.oneof(decimal, fc.double(), fc.maxSafeInteger(), fc.string({ unit: "grapheme" })),
  );
  fc.assert(
    fc.property(items, (written) => {
      const writer = new ByteWriter(8);
      for (const item of written) {
        if (typeof item === "number") writer.number(item);
        else writer.text(item);
      }
      expect(writer.take().toString()).toBe(written.join(""));
    }),
    { seed: 1, numRuns: 5_000 },
  );
});
