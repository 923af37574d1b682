import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { lacksSharedData, sharedData } from "./support/needs.ts";
import { recorded, rowsOf, runToEnd, valuesOf, warningsOf } from "./support/runs.ts";

const play = (use, params, rows) =>
  runToEnd({ in: { use: recorded(rows) }, node: { use, from: "in", with: params } });
/** Pairs up a flat list of numbers. */
const pairs = (...flat) => flat.flatMap((x, index) => (index % 2 ? [] : [[x, flat[index + 1]]]));
const notesOf = (run) => run.events.filter(({ type }) => type === "note").map(({ message }) => message);

describe("calibrate", () => {
  /** A camera that looks along the floor's y, with its horizon at 0.2. */
  const seen = ([x, y]) => [0.5 + x / (y + 5), 0.2 + 3 / (y + 5)];
  const floor = pairs(-2, 0, 2, 0, 2, 6, -2, 6, 0, 1, 1, 4, -1, 3);
  const marks = { picture: floor.map(seen), floor };
  const corners = { picture: marks.picture.slice(0, 4), floor: floor.slice(0, 4) };
  const near = (number) => expect.closeTo(number, 3);

  test("puts positions on the floor, and leaves the rest of the value alone", async () => {
    const [x, y] = seen([1.5, 9]);
    const [placed, sky] = [
      { x: near(1.5), y: near(9) },
      { x: 0.5, y: 0.1 },
    ];
    const values = [
      { x, y },
      [{ x, y }, sky],
      { level: 2, tags: ["a"], blobs: [{ x, y, area: 3 }] },
      sky,
      null,
    ];
    const run = await play("calibrate", corners, [...values.entries()]);
    expect(valuesOf(run, "node")).toEqual([
      placed,
      [placed],
      { level: 2, tags: ["a"], blobs: [{ ...placed, area: 3 }] },
      null,
    ]);
    expect(notesOf(run)).toEqual([expect.stringMatching(/always fit/), expect.stringMatching(/horizon/)]);
  });

  test("finds feet by the box, and carries a velocity and a trail with them", async () => {
    const [[x, bottom], [nextX, nextY]] = [seen([1, 2]), seen([1 + 1e-6, 2 - 2e-6])];
    const box = { left: x - 0.05, top: bottom - 0.2, width: 0.1, height: 0.2 };
    const [vx, vy] = [(nextX - x) * 1e6, (nextY - bottom) * 1e6];
    const track = { id: 7, x, y: bottom - 0.1, vx, vy, box, trail: [[x, bottom - 0.1]] };
    const run = await play("calibrate", { ...marks, point: "feet" }, [[0, { tracks: [track] }]]);
    expect(valuesOf(run, "node")[0].tracks).toEqual([
      { id: 7, x: near(1), y: near(2), vx: near(1), vy: near(-2), box, trail: [[near(1), near(2)]] },
    ]);
    expect(notesOf(run)).toEqual([
      "The 7 marks fit within 0 on average and 0 at worst, in the floor's units.",
    ]);
  });

  test("keeps its digits on a surveyor's grid", async () => {
    const far = floor.map(([x, y]) => [x + 6e5, y + 5e6]);
    const [x, y] = seen([0.5, 2]);
    const run = await play("calibrate", { ...marks, floor: far }, [[0, { x, y }]]);
    expect(valuesOf(run, "node")).toEqual([{ x: near(6e5 + 0.5), y: near(5e6 + 2) }]);
  });

  test.each([
    [{ ...marks, floor: floor.with(2, [3, 6]) }, [], /without mark 3/],
    [
      { ...marks, picture: marks.picture.map(([x, y]) => [x * 640, y * 480]) },
      { x: 0.5, y: 0.5 },
      /in pixels/,
    ],
    [{ ...marks, point: "feet" }, { x: 0.5, y: 0.5 }, /no "box"/],
    [marks, { X: 1, Y: 1 }, /Expected \{ x, y \}.*record of X, Y/],
  ])("warns of trouble %#", async (params, value, message) => {
    expect(warningsOf(await play("calibrate", params, [[0, value]]))).toEqual([
      expect.stringMatching(message),
    ]);
  });

  test.each([
    [{ picture: pairs(0, 0, 0.2, 0.2, 0.5, 0.501, 1, 1) }, /"picture" are in a line\./],
    [{ floor: pairs(0, 0, 1, 0, 2, 0, 1, 5) }, /"floor" are in a line, all but one/],
    [{ floor: pairs(-2, 0, 2, 0, -2, 6, 2, 6) }, /No camera/],
    [{ floor: pairs(0, 0, 1, 0, 0, 1) }, /from 4 to/],
    [{ floor: pairs(0, 0, 1, 0, 0, 1, 0, 0) }, /twice/],
    [{ floor: [0, 0, 1, 1] }, /two numbers/],
    [{ floor }, /has 4 marks, but "floor" has 7/],
  ])("refuses %j", async (change, message) => {
    await expect(play("calibrate", { ...corners, ...change }, [])).rejects.toThrow(message);
  });

  test.skipIf(lacksSharedData())("from 8 marks, puts the feet of PETS 2009 within 0.1 m", async () => {
    const rows = readFileSync(sharedData("pets/truth.csv"), "utf8").trim().split("\n").slice(1);
    const people = rows.map((row) => {
      const [, , left, top, width, height, floorX, floorY] = row.split(",").map(Number);
      const box = { left: left / 768, top: top / 576, width: width / 768, height: height / 576 };
      const x = box.left + box.width / 2;
      return {
        x,
        y: box.top + box.height / 2,
        box,
        feet: [x, box.top + box.height],
        truth: [floorX, floorY],
      };
    });
    // As a person would choose them: round the edge of where people walk, each to the nearest pixel.
    const chosen = pairs(
      0.1,
      0.5,
      0.35,
      0.4,
      0.65,
      0.35,
      0.9,
      0.4,
      0.9,
      0.6,
      0.8,
      0.9,
      0.5,
      0.6,
      0.15,
      0.8,
    ).map(([x, y]) => {
      const gap = ({ feet }) => Math.hypot(feet[0] - x, feet[1] - y);
      return people.reduce((best, one) => (gap(one) < gap(best) ? one : best));
    });
    const picture = chosen.map(({ feet: [x, y] }) => [Math.round(x * 768) / 768, Math.round(y * 576) / 576]);
    const params = { picture, floor: chosen.map(({ truth }) => truth), point: "feet" };
    const run = await play("calibrate", params, [[0, people]]);
    const errors = valuesOf(run, "node")[0].map(({ x, y, truth }) => Math.hypot(x - truth[0], y - truth[1]));
    expect(errors).toHaveLength(people.length);
    errors.sort((a, b) => a - b);
    expect(errors[errors.length >> 1]).toBeLessThan(0.1);
  });
});

describe("zones", () => {
  const zones = { left: pairs(0, 0, 2, 2), right: pairs(2, 0, 4, 0, 4, 2, 2, 2) };
  const walker = (x, id = 1) => ({ id, x, y: 1 });
  const walk = (...places) =>
    places.map((xs, index) => [index * 100, [xs].flat().map((x, who) => walker(x, who + 1))]);

  test("counts, times each stay, and tells of leaving before entering", async () => {
    const run = await play("zones", { zones, linger: 0 }, walk(-1, 1, [1, 0.5], [3, 0.5], []));
    expect(valuesOf(run, "node")[3]).toEqual({
      left: { count: 1, occupied: true, ids: [2], dwell: 0.1 },
      right: { count: 1, occupied: true, ids: [1], dwell: 0 },
    });
    expect(rowsOf(run, "node.left")).toEqual(pairs(0, 0, 100, 1, 200, 2, 300, 1, 400, 0));
    expect(valuesOf(run, "node.enter").map(({ zone, id }) => zone + id)).toEqual([
      "left1",
      "left2",
      "right1",
    ]);
    expect(rowsOf(run, "node.leave")).toEqual([
      [300, { zone: "left", id: 1, dwell: 0.2 }],
      [400, { zone: "left", id: 2, dwell: 0.2 }],
      [400, { zone: "right", id: 1, dwell: 0.1 }],
    ]);
  });

  test.each([true, false])("someone who sways on an edge enters once (ids: %s)", async (hasIds) => {
    const sway = Array.from({ length: 200 }, (_, step) => 0.15 * Math.sin(step / 4));
    // One wild position and three missed frames are within the linger.
    const rows = walk(...sway.with(50, -5).with(70, []).with(71, []).with(72, []), -1, ...Array(9).fill([]));
    const shown = hasIds ? rows : rows.map(([time, list]) => [time, list.map(({ x, y }) => ({ x, y }))]);
    const run = await play("zones", { zones }, shown);
    expect(rowsOf(run, "node.left")).toEqual(pairs(0, 1, 20_500, 0));
    expect(valuesOf(run, "node.leave")).toEqual([{ zone: "left", id: hasIds ? 1 : null, dwell: 20 }]);
  });

  test("someone who only passes through never settles, and timers need no further position", async () => {
    const rows = pairs(0, walker(1), 200, walker(3), 5000, null, 9000, []);
    const run = await play("zones", { zones, settle: "1s" }, rows);
    expect(rowsOf(run, "node.enter")).toEqual([[1200, { zone: "right", id: 1, dwell: 1 }]]);
    expect(rowsOf(run, "node.leave")).toEqual([[5500, { zone: "right", id: 1, dwell: 4.8 }]]);
  });

  test("a concave polygon, in either direction, and a circle hold what they should", async () => {
    const bend = pairs(0, 0, 4, 0, 4, 1, 1, 1, 1, 3, 0, 3);
    const shapes = { bend, back: [...bend, bend[0]].reverse(), ring: { x: 2, y: 2, radius: 1.25 } };
    const coordinate = fc.integer({ min: -4, max: 20 }).map((quarters) => quarters / 4);
    const points = fc.sample(fc.record({ x: coordinate, y: coordinate }), { seed: 1, numRuns: 600 });
    const run = await play("zones", { zones: shapes, margin: 0, linger: 0 }, [...points.entries()]);
    expect(valuesOf(run, "node").map((all) => Object.values(all).map(({ occupied }) => occupied))).toEqual(
      points.map(({ x, y }) => {
        const isInBend = x >= 0 && y >= 0 && ((x <= 4 && y <= 1) || (x <= 1 && y <= 3));
        return [isInBend, isInBend, (x - 2) ** 2 + (y - 2) ** 2 <= 1.25 ** 2];
      }),
    );
  });

  test.each([
    [{}, /from 1 to/],
    [{ enter: zones.left }, /cannot be the name/],
    [{ a: pairs(0, 0, 1, 1, 1, 0, 0, 1) }, /edges that cross/],
    [{ a: pairs(0, 0, 1, 1, 2, 2) }, /no area/],
    [{ a: [0, 0, 1, 1] }, /each \[x, y\]/],
    [{ a: { x: 1, y: 1, r: 1 } }, /"radius"/],
  ])("refuses %j", async (written, message) => {
    await expect(play("zones", { zones: written }, [])).rejects.toThrow(message);
  });
});
