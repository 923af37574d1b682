import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openFilter } from "../../../../test/media/drive.ts";
import { assignGreedily, assignOptimally } from "./assignment.ts";
import { positionAgreement } from "./points.ts";

test("the optimal assignment costs what brute force finds, where greedy does not", () => {
  const UNPAIRED = 15;
  const least = ([line, ...rest], taken = []) =>
    line
      ? Math.min(
          UNPAIRED + least(rest, taken),
          ...line.map((cost, column) =>
            taken.includes(column) ? Infinity : cost + least(rest, [...taken, column]),
          ),
        )
      : 0;
  const cost = fc.oneof(fc.nat(20), fc.nat(20), fc.constant(Infinity));
  const tables = fc
    .nat(5)
    .chain((length) => fc.array(fc.array(cost, { minLength: length, maxLength: length }), { maxLength: 5 }));
  const property = fc.property(tables, (costs) => {
    const chosen = assignOptimally(costs, UNPAIRED);
    const paired = chosen.filter((column) => column >= 0);
    expect(new Set(paired).size).toBe(paired.length);
    expect(chosen.reduce((sum, column, row) => sum + (costs[row][column] ?? UNPAIRED), 0)).toBe(least(costs));
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
  const trap = [
    [1, 2],
    [2, 9],
  ];
  expect([assignGreedily(trap), assignOptimally(trap, 99)]).toEqual([
    [0, 1],
    [1, 0],
  ]);
});

describe("track", () => {
  test.each(["optimal", "greedy"])(
    "%s keeps ids through a crossing and a spell out of sight",
    async (pairing) => {
      const follow = await openFilter("track", { pairing, trail: 2 });
      let result: unknown;
      for (let tick = 0; tick <= 20; tick++) {
        const walkers = [
          { name: "east", x: tick / 20, y: 0.5 },
          { name: "west", x: 1 - tick / 20, y: 0.51 },
        ];
        const blobs = tick >= 9 && tick <= 12 ? [] : tick % 2 ? walkers.reverse() : walkers;
        result = follow({ blobs }, { time: tick * 1e5 });
      }
      expect(result.tracks).toMatchObject([
        {
          id: 1,
          name: "east",
          vx: expect.closeTo(0.5),
          trail: [
            [0.95, 0.5],
            [1, 0.5],
          ],
        },
        { id: 2, name: "west", vx: expect.closeTo(-0.5) },
      ]);
    },
  );

  test("ignores a flicker, and forgets what stays away", async () => {
    const follow = await openFilter("track");
    const idsAt = (ms, seen = true) =>
      follow(seen ? [{ x: 0.5, y: 0.5 }] : [], { time: ms * 1e3 }).tracks.map(({ id }) => id);
    expect([idsAt(0), idsAt(10, false), idsAt(20), idsAt(30), idsAt(40)]).toEqual([[], [], [], [], [1]]);
    expect([idsAt(2_000), idsAt(2_010), idsAt(2_020)]).toEqual([[], [], [2]]);
  });
});

describe("fuse-positions", async () => {
  const filter = await openFilter("fuse-positions");
  const fuse = (value, memberPrecision) => filter(value, { header: { memberPrecision } });
  const at = (x) => ({ x, y: 0.5 });

  test("leans towards the more precise input", () => {
    const both = { a: at(0.4), b: at(0.6) };
    expect(fuse(both, { a: 0.9, b: 0.9 }).x).toBeCloseTo(0.5);
    expect(fuse(both, { a: 0, b: 0 }).x).toBeCloseTo(0.5);
    expect(fuse(both, { a: 0.95, b: 0.6 }).x).toBeCloseTo(0.4, 2);
    expect(fuse(both, { a: 0, b: 1 }).x).toBeCloseTo(0.6, 5);
  });

  test("picks the candidate that the others mean, and none if all are far", () => {
    const seen = { shapes: [at(0.2), at(0.8)] };
    expect(fuse({ seen, heard: at(0.76) })).toEqual({
      x: expect.closeTo(0.78),
      y: 0.5,
      from: ["seen", "heard"],
    });
    expect(fuse({ seen, heard: at(0.5) })).toEqual({ ...at(0.5), from: ["heard"] });
    expect(fuse({ seen, heard: null })).toEqual({ ...at(expect.closeTo(0.2)), from: ["seen"] });
    expect(fuse({ seen: { shapes: [] }, heard: null })).toBeUndefined();
  });
});

test("agreement falls with distance, and with what is missing or extra", () => {
  const [a, b] = [
    { x: 0.1, y: 0.1 },
    { x: 0.9, y: 0.9 },
  ];
  expect(positionAgreement({ blobs: [a, b] }, { blobs: [b, a] })).toBe(1);
  expect(positionAgreement(a, { x: 0.125, y: 0.1 })).toBeCloseTo(0.5);
  expect([positionAgreement([a, b], [a]), positionAgreement([a], [a, b]), positionAgreement([], [])]).toEqual(
    [0.5, 0.5, 1],
  );
});
