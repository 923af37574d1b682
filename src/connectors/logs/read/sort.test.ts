import fc from "fast-check";
import { expect, it } from "vitest";
import { sortBatches } from "./sort.ts";

it("sorts stably, in memory and through a temporary file alike", async () => {
  const batchesOfTimes = fc.array(
    fc.array(fc.integer({ min: -5, max: 20 }), { minLength: 1, maxLength: 400, size: "max" }),
  );
  await fc.assert(
    fc.asyncProperty(batchesOfTimes, fc.constantFrom(1, 3, 100), async (allTimes, batchesInRun) => {
      let row = 0;
      const batches = allTimes.map((times, index) => ({
        times,
        values: times.map((time) => ({ time, row: row++ })),
        share: (index + 1) / allTimes.length,
      }));
      const [times, values] = [[], []];
      for await (const batch of sortBatches(batches, batches.length, batchesInRun)) {
        times.push(...batch.times);
        values.push(...batch.values);
      }
      const expected = batches.flatMap((batch) => batch.values).sort((a, b) => a.time - b.time);
      expect([times, values]).toEqual([expected.map(({ time }) => time), expected]);
    }),
    { seed: 1, numRuns: 25 },
  );
});
