import { expect, test } from "vitest";
import { checkSeed } from "./check-seed.ts";

// To replay one alone, with its story: node bench/suites/mesh-seeds.mjs SEED
test.each([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])("seed %i gives one process's output", async (seed) => {
  const { problems, results } = await checkSeed(seed);
  expect(problems).toEqual([]);
  expect(results).toBeGreaterThan(0);
});
