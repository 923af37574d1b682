import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openFilter, operatorNamed } from "../../../../test/media/drive.ts";
import { RegionFinder } from "./regions.ts";

function picture(width, height, colorAt) {
  const data = new Uint8Array(width * height * 3);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) data.set(colorAt(x, y) || [0, 0, 0], (y * width + x) * 3);
  }
  return { width, height, format: "rgb24", data };
}

const inBox = (x, y, left, top, width, height) =>
  x >= left && x < left + width && y >= top && y < top + height;
const RED = [255, 0, 0];

function floodFill(mask, connectivity) {
  const left = new Set(mask.flatMap((row, y) => row.flatMap((on, x) => (on ? `${x},${y}` : []))));
  const regions = [];
  for (const seed of left) {
    const found = [seed.split(",").map(Number)];
    left.delete(seed);
    for (const [x, y] of found) {
      for (const dx of [-1, 0, 1]) {
        for (const dy of [-1, 0, 1]) {
          if ((connectivity === 8 || dx * dy === 0) && left.delete(`${x + dx},${y + dy}`))
            found.push([x + dx, y + dy]);
        }
      }
    }
    const sum = (term) => found.reduce((total, [x, y]) => total + term(x, y), 0);
    const [xs, ys] = [found.map(([x]) => x), found.map(([, y]) => y)];
    regions.push({
      count: found.length,
      left: Math.min(...xs),
      top: Math.min(...ys),
      right: Math.max(...xs) + 1,
      bottom: Math.max(...ys) + 1,
      sumX: sum((x) => x),
      sumY: sum((_, y) => y),
      sumXX: sum((x) => x * x),
      sumXY: sum((x, y) => x * y),
      sumYY: sum((_, y) => y * y),
    });
  }
  return regions.sort((a, b) => b.count - a.count);
}

test.each([4, 8])("regions of connectivity %i equal a flood fill's", (connectivity) => {
  const finder = new RegionFinder(connectivity);
  const masks = fc.array(fc.array(fc.boolean(), { minLength: 12, maxLength: 12 }), { maxLength: 12 });
  const property = fc.property(masks, (mask) => {
    mask.forEach((row, y) => {
      for (const run of row.map(Number).join("").matchAll(/1+/g))
        finder.add(y, run.index, run.index + run[0].length);
    });
    expect(finder.take(1)).toEqual(floodFill(mask, connectivity));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

describe("color-blobs", () => {
  const frame = picture(200, 100, (x, y) => {
    if (inBox(x, y, 10, 10, 10, 10)) return [210, 40, 40];
    if (inBox(x, y, 160, 60, 40, 40)) return RED;
    return inBox(x, y, 60, 0, 50, 50) ? [255, 150, 0] : inBox(x, y, 60, 50, 50, 50) && [255, 255, 255];
  });

  test("lists the color's patches, largest first, as fractions from the top left", async () => {
    expect((await openFilter("color-blobs", { color: "#ff0000" }))(frame)).toEqual({
      blobs: [
        { x: 0.9, y: 0.8, area: 0.08 },
        { x: 0.075, y: 0.15, area: 0.005 },
      ],
    });
  });

  test.each([2, 3, 6])("is within half a step of %i pixels", async (step) => {
    const wide = picture(500, 50, (x, y) => inBox(x, y, 401, 7, 50, 40) && RED);
    const [blob] = (await openFilter("color-blobs", { color: "#F00", step }))(wide).blobs;
    expect(Math.abs(blob.x * 500 - 426)).toBeLessThanOrEqual(step / 2);
    expect(Math.abs(blob.y * 50 - 27)).toBeLessThanOrEqual(step / 2);
    expect(blob.area).toBeCloseTo(0.08, 1);
  });

  test("does not step over what a small frame holds", async () => {
    expect((await openFilter("color-blobs", { color: "#F00", step: 64 }))(frame).blobs).toHaveLength(2);
  });

  test("reads gray frames, and a frame of thousands of specks", async () => {
    const data = new Uint8Array(200 * 200).map((_, at) => (at % 2 || Math.floor(at / 200) % 2 ? 0 : 255));
    const find = await openFilter("color-blobs", { color: "#ffffff", minArea: 0, limit: 20_000 });
    expect(find({ width: 200, height: 200, format: "gray8", data }).blobs).toHaveLength(10_000);
  });

  test("says what is wrong with a color or a frame", async () => {
    expect(operatorNamed("color-blobs").check({ color: "#ff00" })[0].message).toBe('"#ff00" is not a color.');
    const find = await openFilter("color-blobs", { color: "#ff0000" });
    expect(() => find(7)).toThrow("expected a video frame");
    expect(() => find({ ...frame, width: 201 })).toThrow("60000 bytes do not make a 201×100 rgb24 frame");
  });
});

describe("shapes", () => {
  const INSIDE = {
    circle: (x, y) => x * x + y * y < 900,
    rectangle: (x, y) => Math.abs(x) < 25 && Math.abs(y) < 25,
    triangle: (x, y) => y < 20 && 0.866 * Math.abs(x) - y / 2 < 20,
    other: (x, y) => Math.min(Math.abs(x), Math.abs(y)) < 5 && Math.max(Math.abs(x), Math.abs(y)) < 35,
  };

  test.each(Object.keys(INSIDE))(
    "names a %s however it is turned and squashed, on either ground",
    async (shape) => {
      for (const [turn, squash, ground] of [
        [0, 1, "dark"],
        [0.4, 1, "light"],
        [1.1, 1.6, "dark"],
        [2.5, 1.3, "light"],
      ]) {
        const frame = picture(160, 120, (column, row) => {
          const [x, y] = [column + 0.5 - 60, (row + 0.5 - 60) * squash];
          const isIn = INSIDE[shape](
            x * Math.cos(turn) + y * Math.sin(turn),
            y * Math.cos(turn) - x * Math.sin(turn),
          );
          return isIn === (ground === "dark") ? [230, 220, 200] : [20, 30, 40];
        });
        expect((await openFilter("shapes", { ground }))(frame).shapes).toMatchObject([
          { shape, x: expect.closeTo(0.375, 2), y: expect.closeTo(0.5, 1) },
        ]);
      }
    },
  );

  test("reaches the last pixel of a gray frame", async () => {
    const data = new Uint8Array(400).map((_, at) => (at % 20 >= 10 && at >= 200 ? 200 : 0));
    expect(
      (await openFilter("shapes"))({ width: 20, height: 20, format: "gray8", data }).shapes,
    ).toMatchObject([{ x: 0.75, y: 0.75, area: 0.25, shape: "rectangle" }]);
  });

  test("parts touching shapes of different colors, and finds none on bare ground", async () => {
    const find = await openFilter("shapes");
    const pair = picture(160, 120, (x, y) =>
      inBox(x, y, 20, 20, 50, 50) ? RED : inBox(x, y, 70, 40, 40, 60) && [0, 255, 0],
    );
    expect(find(pair).shapes.map(({ shape }) => shape)).toEqual(["rectangle", "rectangle"]);
    expect(find(picture(160, 120, (x) => [x / 4, x / 4, 30])).shapes).toEqual([]);
  });
});

describe("motion", () => {
  const scene = (left) =>
    picture(120, 60, (x, y) => (inBox(x, y, left, 20, 12, 12) ? [250, 250, 250] : [x, x, y]));
  const EMPTY = scene(-99);

  test("finds only what has come, until it has stood for long", async () => {
    const find = await openFilter("motion", { memory: "1s" });
    for (let tick = 0; tick < 20; tick++)
      expect(find(EMPTY, { time: tick * 1e5 })).toEqual({ level: 0, blobs: [] });
    expect(find(scene(54), { time: 2e6 })).toMatchObject({
      level: 0.02,
      blobs: [{ x: 0.5, y: 26 / 60, area: 0.02, box: { left: 0.45, width: expect.closeTo(0.1) } }],
    });
    const later = Array.from({ length: 30 }, (_, tick) => find(scene(54), { time: 2.1e6 + tick * 1e5 }));
    expect([later[5].blobs.length, later[29].blobs.length]).toEqual([1, 0]);
  });

  test("keeps its background through a change of the frame's size, and apart for each key", async () => {
    const find = await openFilter("motion");
    find(EMPTY, { key: "hall" });
    expect(find(scene(54), { key: "door" }).blobs).toEqual([]);
    const halved = (await openFilter("resize", { scale: 0.5 }))(scene(54));
    expect(find(halved, { key: "hall" }).blobs).toMatchObject([{ x: 0.5, area: 0.02 }]);
  });
});

describe("resize", () => {
  const gray = (width, ...levels) => ({
    width,
    height: levels.length / width,
    format: "gray8",
    data: Uint8Array.from(levels),
  });
  const resized = async (params, frame) => (await openFilter("resize", params))(frame);

  test("averages when shrinking, interpolates when enlarging, or takes the nearest", async () => {
    expect(await resized({ scale: 0.5 }, gray(4, 0, 10, 100, 200, 20, 30, 100, 200))).toEqual(
      gray(2, 15, 150),
    );
    expect(await resized({ width: 2, height: 1 }, gray(3, 0, 90, 240))).toEqual(gray(2, 30, 190));
    expect(await resized({ width: 4, height: 1 }, gray(2, 0, 100))).toEqual(gray(4, 0, 25, 75, 100));
    expect(await resized({ width: 2, method: "nearest" }, gray(6, 1, 2, 3, 4, 5, 6))).toEqual(gray(2, 2, 5));
    expect(
      await resized(
        { format: "gray8" },
        picture(1, 1, () => RED),
      ),
    ).toEqual(gray(1, 77));
  });

  test("keeps a plain color at any size", async () => {
    const side = fc.integer({ min: 1, max: 40 });
    const plain = (width, height) => picture(width, height, () => [255, 128, 1]);
    const property = fc.asyncProperty(
      side,
      side,
      side,
      side,
      fc.constantFrom("smooth", "nearest"),
      async (a, b, width, height, method) => {
        expect((await resized({ width, height, method }, plain(a, b))).data.join()).toBe(
          plain(width, height).data.join(),
        );
      },
    );
    await fc.assert(property, { seed: 1 });
  });
});

test("overlay draws on a copy, near the marks alone, and bears marks far outside the frame", async () => {
  const draw = await openFilter("overlay", { labels: false });
  const camera = picture(640, 480, () => false);
  const far = { x: 1e300, y: -1e300, area: 1e300, trail: [[-1e9, 5], [1e9, 5], null, "x"] };
  const { data } = draw({ found: { blobs: [{ x: 0.25, y: 0.5, area: 0.001 }, far] }, none: null, camera });
  const lit = [...data.keys()].filter((at) => data[at] > 0).map((at) => Math.floor(at / 3));
  expect(lit.length).toBeGreaterThan(100);
  expect(Math.max(...lit.map((at) => Math.hypot((at % 640) - 160, Math.floor(at / 640) - 240)))).toBeLessThan(
    20,
  );
  expect(camera.data.some(Boolean)).toBe(false);
  expect(() => draw({ found: {} })).toThrow("no input is video");
});
