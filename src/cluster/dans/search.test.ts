import { expect, test } from "vitest";
import { randomInteger, seededRandom } from "../../core/random.ts";
import { cellAt } from "../directory/grid.ts";
import { levelFor } from "./grid.ts";
import { RangeRule, steadyRange } from "./range.ts";
import { searchTracks } from "./search.ts";

/** Searches a grid whose instances are named by their coordinates. */
function search(instances, tracks) {
  const outcome = { lookups: 0 };
  const find = ({ prefix }, found) => {
    outcome.lookups++;
    found(instances.filter((at) => cellAt(at, tracks.level).prefix === prefix).map(String));
  };
  searchTracks(tracks, find, (candidates, harvest) =>
    Object.assign(outcome, { candidates: [...candidates].sort(), harvest }),
  );
  return outcome;
}

test("tracks wrap, and an empty cell group widens until it has an instance", () => {
  const instances = [
    [3, 0],
    [0, 0],
    [1, 0],
    [0, 1],
    [2, 2],
  ];
  expect(search(instances, { dimensions: 2, level: 2, axis: 0, start: 3, range: 2 })).toEqual({
    candidates: ["0,0", "0,1", "2,2", "3,0"],
    harvest: { groups: 4, emptyGroups: 2, instances: 3 },
    lookups: 12,
  });
});

test("the search of an empty grid ends after each cell has been tried once", () => {
  expect(search([], { dimensions: 3, level: 2, axis: 1, start: 1, range: 1 })).toMatchObject({
    candidates: [],
    lookups: 64,
  });
});

test("senders always share a candidate, however sparse the grid and whatever their tracks", () => {
  const random = seededRandom(1);
  for (let trial = 0; trial < 1_000; trial++) {
    const dimensions = randomInteger(random, 1, 4);
    const level = randomInteger(random, 0, Math.min(4, Math.floor(8 / dimensions)));
    const track = () => randomInteger(random, 0, 2 ** level - 1);
    const instances = Array.from({ length: randomInteger(random, 1, 6) }, () =>
      Array.from({ length: dimensions }, track),
    );
    const lists = Array.from({ length: dimensions }, (_, axis) => {
      const range = Math.min(2 ** level, randomInteger(random, 1, 3));
      return search(instances, { dimensions, level, axis, start: track(), range }).candidates;
    });
    expect(lists[0].some((candidate) => lists.every((list) => list.includes(candidate)))).toBe(true);
  }
});

test("the steady range is the paper's ceil(width / N^(1/k))", () => {
  expect([64, 256, 512, 10, 0].map((size) => steadyRange(16, size, 2))).toEqual([2, 1, 1, 6, 16]);
  expect(steadyRange(8, 64, 3)).toBe(2);
});

test.each([
  ["incremental", "linear", { emptyGroups: 12, instances: 4 }, [1, 2, 3, 4]],
  ["incremental", "exponential", { emptyGroups: 12, instances: 4 }, [1, 2, 4, 8]],
  ["incremental", "linear", { emptyGroups: 4, instances: 16 }, [1, 1, 1, 1]],
  ["decremental", "linear", { emptyGroups: 0, instances: 99 }, [16, 15, 14, 13]],
  ["decremental", "exponential", { emptyGroups: 0, instances: 99 }, [16, 8, 4, 2]],
  ["decremental", "linear", { emptyGroups: 0, instances: 20 }, [16, 16, 16, 16]],
])("a range that is %s and %s, after %j, goes %j", (range, step, harvest, expected) => {
  const rule = new RangeRule({ range, step, inputs: 2 });
  const ranges = expected.map(() => {
    const used = rule.choose(16, 256, 1);
    rule.learn(used, { groups: 16, ...harvest });
    return used;
  });
  expect(ranges).toEqual(expected);
});

test("where only λ of N instances are near enough, the range is at least N/λ", () => {
  const rule = new RangeRule({ range: "steady", step: "linear", inputs: 2 });
  expect([1, 0.25, 0].map((share) => rule.choose(16, 256, share))).toEqual([1, 4, 16]);
});

test("a grid has about as many cells as its pool has instances", () => {
  expect([7, 8, 64, 256, 100_000].map((size) => 2 ** levelFor(size, 2))).toEqual([1, 4, 8, 16, 256]);
  expect(2 ** levelFor(500, 3)).toBe(8);
});
