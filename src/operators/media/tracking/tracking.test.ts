import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { openFilter } from "../../../../test/media/drive.ts";
import { petsFrames, scoreTracks } from "../../../../test/media/tracking-score.ts";
import { lacksSharedData, sharedData } from "../../../../test/support/needs.ts";
import { seededRandom } from "../../../core/random.ts";
import { boxAround } from "../positions/boxes.ts";
import { predict, startAxis } from "./axis.ts";

const person = (x, y = 0.5, score = 0.8, height = 0.2) => ({
  x,
  y,
  score,
  box: boxAround(x, y, 0.3 * height, height),
});
const idsOf = (tracks) => tracks.map(({ id }) => id);

/** The tracks after each of `ticks` objects, a tenth of a second apart. A tick that gives nothing is skipped. */
async function follow(ticks, peopleAt, params = {}) {
  const filter = await openFilter("track", params);
  return Array.from({ length: ticks }, (_, tick) => {
    const people = peopleAt(tick);
    return people && filter(Array.isArray(people) ? { people } : people, { time: tick * 1e5 }).tracks;
  });
}

test("a forecast is the same in one step as in many, so the frame rate does not matter", () => {
  const motion = { usualSpeed: 2, persistence: 6 };
  const start = { ...startAxis(1, 0.1, motion), speed: 1.5, speedVariance: 0.3 };
  let stepped = start;
  for (let step = 0; step < 50; step++) stepped = predict(stepped, 0.04, motion);
  for (const [name, value] of Object.entries(predict(start, 2, motion)))
    expect(stepped[name]).toBeCloseTo(value, 9);
});

describe("people in a picture", () => {
  test.each(["optimal", "greedy"])("%s keeps ids while one passes behind the other", async (pairing) => {
    const seen = await follow(
      40,
      (tick) => {
        const [east, west] = [person(0.3 + tick / 100), person(0.7 - tick / 100)];
        return Math.abs(tick - 20) < 5 ? [east] : [west, east];
      },
      { pairing },
    );
    expect(seen[39]).toMatchObject([
      { id: 1, x: expect.closeTo(0.31), vx: expect.closeTo(-0.1), box: { width: expect.closeTo(0.06) } },
      { id: 2, x: expect.closeTo(0.69), score: 0.8 },
    ]);
    expect(seen[17]).toMatchObject([{ id: 1, hidden: true, x: expect.closeTo(0.53) }, { id: 2 }]);
    expect(seen[39][0]).not.toHaveProperty("hidden");
  });

  test("keeps an id through two seconds out of sight or of skipped frames, but not past five times `keep`", async () => {
    const walk = (gap) => (tick) => (tick > 15 && tick <= 35 ? gap : [person(0.1 + tick / 100)]);
    const hidden = await follow(45, walk([]));
    expect([hidden[30], idsOf(hidden[44])]).toEqual([[], [1]]);
    expect(idsOf((await follow(45, walk(undefined)))[36])).toEqual([1]);
    expect(idsOf((await follow(45, walk([]), { keep: "300ms" }))[44])).toEqual([2]);
  });

  test("a weak score continues a track, and starts none", async () => {
    const people = (tick) => [
      person(0.1 + tick / 100, 0.5, tick % 4 === 3 ? 0.3 : 0.8),
      person(0.9, 0.5, 0.3),
    ];
    const seen = await follow(20, people);
    expect(seen[19]).toMatchObject([{ id: 1, score: 0.3 }]);
    expect(seen[19][0]).not.toHaveProperty("hidden");
    expect(idsOf((await follow(20, people, { minScore: 0.2 }))[19])).toEqual([1, 2]);
  });

  test("a middling score is believed of one who walks, and not of a post", async () => {
    const seen = await follow(20, (tick) => [person(0.9, 0.5, 0.45), person(0.1 + tick / 100, 0.5, 0.45)]);
    expect(seen[19]).toMatchObject([{ x: expect.closeTo(0.29) }]);
  });

  test("one sighting, however sure, is a flicker", async () => {
    expect((await follow(5, (tick) => (tick === 1 ? [person(0.5, 0.5, 1)] : []))).flat()).toEqual([]);
  });

  test("a dancer keeps an id through sprints, turns and jumps", async () => {
    const seen = await follow(100, (tick) => [
      person(0.5 + 0.2 * Math.sin(Math.max(0, tick - 20) / 3), tick % 17 > 13 ? 0.44 : 0.5),
    ]);
    expect(seen.slice(1).map(idsOf)).toEqual(Array(99).fill([1]));
  });

  test("nobody is guessed to be beyond the frame's edge", async () => {
    const seen = await follow(25, (tick) => (tick <= 17 ? [person(0.8 + tick / 100)] : []));
    expect([seen[17].length, seen[19].length]).toEqual([1, 0]);
  });

  test("a point that is on the floor stays there, while its box is followed", async () => {
    const seen = await follow(21, (tick) =>
      tick < 20 ? [{ ...person(0.2 + tick / 100), x: tick / 10, y: 7 }] : [],
    );
    expect(seen[19]).toMatchObject([{ x: 1.9, y: 7, vx: expect.closeTo(1) }]);
    expect(seen[20]).toMatchObject([{ x: expect.closeTo(2), y: 7, hidden: true }]);
  });

  test("boxes without scores are told apart by their sizes", async () => {
    const blob = (x, side) => ({ x, y: 0.5, box: boxAround(x, 0.5, side, side) });
    const seen = await follow(5, (tick) =>
      tick < 4 ? [blob(0.49, 0.1), blob(0.51, 0.05)] : [blob(0.505, 0.1), blob(0.495, 0.05)],
    );
    expect(seen[4].map(({ box }) => box.width)).toEqual([0.1, 0.05]);
  });
});

test("two cameras' views of one floor become one track for each person", async () => {
  const places = (tick) => [
    { x: tick / 10, y: 2 },
    { x: 8 - tick / 10, y: 3 },
  ];
  const left = (tick) => ({ people: places(tick).filter(({ x }) => x < 5) });
  const right = (tick) => ({
    people: places(tick).flatMap(({ x, y }) => (x > 3 ? { x: x + 0.2, y: y - 0.1 } : [])),
  });
  const fused = await follow(80, (tick) => ({ left: left(tick), right: right(tick) }), { space: "floor" });
  const inTurns = await follow(80, (tick) => (tick % 2 ? right : left)(tick), { space: "floor" });
  for (const seen of [fused, inTurns]) {
    expect(seen.slice(6).map(idsOf)).toEqual(Array(74).fill([1, 2]));
    expect(seen[79]).toMatchObject([{ x: expect.closeTo(8.1, 1) }, { x: expect.closeTo(0.2, 0) }]);
  }
  const warnings = [];
  (await openFilter("track"))({ left: left(0), right: right(0) }, { warn: (text) => warnings.push(text) });
  expect(warnings).toEqual([expect.stringContaining("space: floor")]);
});

test("the scorer counts misses, inventions and switches", () => {
  const at = (id, x) => ({ id, ...person(x) });
  const truth = Array(4).fill([at(1, 0.2)]);
  expect(scoreTracks(truth, [[at(7, 0.2)], [at(7, 0.2), at(8, 0.9)], [], [at(9, 0.2)]])).toEqual({
    mota: 25,
    idf1: 50,
    misses: 1,
    inventions: 1,
    switches: 1,
  });
});

describe.skipIf(lacksSharedData())("PETS 2009", () => {
  const table = (name) => petsFrames(readFileSync(sharedData(`pets/${name}.csv`), "utf8"));

  test.each([1, 2, 3])("one frame in %i reaches MOTA 80 and IDF1 70", async (step) => {
    const [truth, detections] = [table("truth"), table("detections")];
    const tracked = await follow(truth.length, (tick) => (tick % step ? undefined : detections[tick]));
    const kept = (frames) => frames.filter((_, tick) => tick % step === 0);
    const { mota, idf1 } = scoreTracks(kept(truth), kept(tracked));
    expect(mota).toBeGreaterThanOrEqual(80);
    expect(idf1).toBeGreaterThanOrEqual(70);
  });

  test("two noisy cameras, each with a part of the floor, follow its walkers", async () => {
    const truth = table("truth");
    const random = seededRandom(1);
    const view = (people, sees, bias) =>
      people
        .filter(({ floorX }) => sees(floorX) && random() > 0.1)
        .map(({ floorX, floorY }) => ({
          x: floorX + bias + 0.4 * (random() - 0.5),
          y: floorY + 0.4 * (random() - 0.5),
        }));
    const tracked = await follow(
      truth.length,
      (tick) => ({ a: view(truth[tick], (x) => x < -5, 0.1), b: view(truth[tick], (x) => x > -10, -0.1) }),
      { space: "floor" },
    );
    // Squares of this side overlap by half when they are 0.5 m apart.
    const square = (id, x, y) => ({ id, box: boxAround(x, y, 1.5, 1.5) });
    const { mota, idf1 } = scoreTracks(
      truth.map((people) => people.map(({ id, floorX, floorY }) => square(id, floorX, floorY))),
      tracked.map((tracks) => tracks.map(({ id, x, y }) => square(id, x, y))),
    );
    expect(mota).toBeGreaterThanOrEqual(90);
    expect(idf1).toBeGreaterThanOrEqual(80);
  });
});
