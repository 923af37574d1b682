// Holds the WebAssembly kernels to the very results of the plain code.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { lacks } from "../../../../test/support/needs.ts";
import { fastestLoops } from "./fastest-loops.ts";
import { Grid } from "./grid.ts";
import { FULL_VOTES } from "./pixel-loops.ts";
import { plainLoops } from "./plain/index.ts";
import { simdLoops } from "./simd/index.ts";
import { scratchSpace } from "./simd/workspace.ts";

const RUNS = { seed: 17, numRuns: Number(process.env.KERNEL_RUNS ?? 150) };
const depthOf = (format) => (format === "rgb24" ? 3 : 1);
const upTo = (max, min = 0) => fc.integer({ min, max });
const level = fc.oneof(upTo(255), fc.constantFrom(0, 127, 128, 255));
const format = fc.constantFrom("rgb24", "gray8");
/** Tiny, near a multiple of the vectors' widths, and large enough for several strips. */
const size = fc.oneof(
  fc.tuple(upTo(40, 1), upTo(12, 1)),
  fc.tuple(
    fc.tuple(upTo(12, 1), upTo(1, -1)).map(([count, more]) => 16 * count + more),
    upTo(9, 1),
  ),
  fc.tuple(upTo(701, 160), upTo(121, 1)),
);
const step = fc.constantFrom(1, 1, 1, 2, 3, 6, 7, 8);

/** Noise, patches of one color with a little noise, or the extremes. Its bytes start anywhere in their buffer. */
function frameOf([width, height], format, seed) {
  let state = seed | 1;
  const random = () => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return state >>> 24;
  };
  const depth = depthOf(format);
  const [kind, offset] = [random() % 4, random() % 9];
  const Memory = random() % 2 ? ArrayBuffer : SharedArrayBuffer;
  const data = new Uint8Array(new Memory(width * height * depth + offset), offset);
  const palette = Array.from({ length: 64 }, random);
  const side = 1 + (random() % 50);
  for (let at = 0; at < data.length; at++) {
    const pixel = Math.floor(at / depth);
    const patch = 3 * Math.floor((pixel % width) / side) + 15 * Math.floor(pixel / width / side);
    const patchy = Math.min(255, palette[(patch + (at % depth)) % 64] + (random() % (kind === 1 ? 4 : 40)));
    data[at] = kind === 0 ? random() : kind === 3 ? 255 * (random() % 2) : patchy;
  }
  return { width, height, format, data };
}

const frame = fc.tuple(size, format, fc.integer()).map((recipe) => ({
  ...frameOf(...recipe),
  [fc.toStringMethod]: () => JSON.stringify(recipe),
}));

/** Runs a job both ways, after spoiling what earlier jobs left in the kernels' memory. */
function expectSame(job) {
  scratchSpace().bytes.fill(0xa7);
  const [fast, plain] = [simdLoops, plainLoops].map((loops) => {
    const { buffer, byteOffset, byteLength } = job(loops);
    return Buffer.from(buffer, byteOffset, byteLength);
  });
  expect([fast.length, fast.findIndex((byte, at) => byte !== plain[at])]).toEqual([plain.length, -1]);
  return plain.length;
}

function runsOf(find) {
  const runs = [];
  find({ add: (...run) => runs.push(...run) });
  return Int32Array.from(runs);
}

/** Also makes sure that most cases had something to compare. */
function checkMostly(arbitraries, job) {
  let telling = 0;
  const property = fc.property(...arbitraries, (...values) => {
    if (expectSame((loops) => job(loops, ...values)) > 0) telling++;
  });
  fc.assert(property, RUNS);
  expect(telling).toBeGreaterThan(RUNS.numRuns / 2);
}

test("the kernels are in use", () => {
  expect(fastestLoops()).toBe(simdLoops);
});

test.each([0, 1])("the plain code takes over where only %i memories can be had", async (allowed) => {
  const { Module, Instance } = WebAssembly;
  let asked = 0;
  class Scarce extends Instance {
    constructor(module) {
      if (asked++ >= allowed) throw new RangeError("Out of memory");
      super(module);
    }
  }
  onTestFinished(() => vi.unstubAllGlobals());
  vi.stubGlobal("WebAssembly", { Module, Instance: Scarce });
  vi.resetModules();
  const { openFilter } = await import("../../../../test/media/drive.ts");
  const find = await openFilter("motion");
  const levels = [0, 255].map(
    (level) => find({ width: 4, height: 2, format: "gray8", data: new Uint8Array(8).fill(level, 4) }).level,
  );
  expect([levels, asked]).toEqual([[0, 0.5], allowed + 1]);
});

test("finding a color", () => {
  checkMostly([frame, step, fc.tuple(level, level, level), upTo(300)], (loops, frame, step, color, radius) =>
    runsOf((finder) => loops.findColor(new Grid(frame, step), color, radius * radius, finder)),
  );
});

test("a color at the very radius is found", () => {
  checkMostly([frame, fc.tuple(level, level, level)], (loops, frame, color) => {
    const grid = new Grid(frame, 1);
    const squared = color.reduce((sum, own, index) => sum + (own - frame.data[index * grid.channel]) ** 2, 0);
    return runsOf((finder) => loops.findColor(grid, color, squared, finder));
  });
});

test("finding figures", () => {
  checkMostly([frame, step, level, fc.constantFrom(0, 255)], (loops, frame, step, threshold, flip) =>
    runsOf((finder) => loops.findFigures(new Grid(frame, step), threshold, flip, finder)),
  );
});

test("counting levels", () => {
  checkMostly([frame, step, fc.constantFrom(0, 255)], (loops, frame, step, flip) =>
    loops.countLevels(new Grid(frame, step), flip),
  );
});

test("subtracting a background, and what it learns", () => {
  const part = fc.oneof(upTo(FULL_VOTES, 1), fc.constantFrom(1, 100, FULL_VOTES));
  const lesson = fc.record({ seed: upTo(4), threshold: level, votes: part, share: part });
  const lessons = fc.array(lesson, { minLength: 2, maxLength: 4 });
  checkMostly([size, format, step, lessons], (loops, [width, height], format, step, lessons) => {
    const grids = lessons.map(
      ({ seed }) => new Grid(frameOf([width, 1 + (height >> 1)], format, seed * 7919), step),
    );
    const { columns, rows } = grids[0];
    let background = loops.newBackground(columns, rows);
    return runsOf((finder) => {
      for (const [index, grid] of grids.entries()) {
        finder.add(background.subtract(grid, lessons[index], finder));
        if (index !== 1 && index !== grids.length - 1) continue;
        const copy = loops.newBackground(columns, rows);
        for (let at = 0; at < columns * rows; at++) {
          const place = [at % columns, Math.floor(at / columns)];
          finder.add(background.cellAt(...place));
          copy.setCell(...place, background.cellAt(...place));
        }
        background = copy;
      }
    });
  });
});

function filled(job, frame, [width, height], format = frame.format) {
  const result = frameOf([width, height], format, width + height);
  job(frame, result);
  return result.data;
}

test.each(["resizeNearest", "resizeSmoothly"])("%s to any size", (job) => {
  checkMostly([frame, size], (loops, frame, size) => filled(loops[job], frame, size));
});

test("taking one pixel in a whole number", () => {
  checkMostly([upTo(60, 1), upTo(40, 1), format, fc.integer()], (loops, width, step, format, seed) =>
    filled(loops.resizeNearest, frameOf([step * width, 5], format, seed), [width, 3]),
  );
});

test("halving", () => {
  checkMostly([size, format, fc.integer()], (loops, [width, height], format, seed) =>
    filled(loops.resizeSmoothly, frameOf([2 * width, 2 * height], format, seed), [width, height]),
  );
});

test("enlarging a little", () => {
  checkMostly([frame, upTo(30), upTo(9)], (loops, frame, wider, taller) =>
    filled(loops.resizeSmoothly, frame, [frame.width + wider, frame.height + taller]),
  );
});

test.each([
  [
    [8192, 3],
    [1, 1],
  ],
  [
    [3, 8192],
    [2, 1],
  ],
  [
    [1, 1],
    [8192, 5],
  ],
  [
    [30_001, 4],
    [8191, 7],
  ],
])("resizing %j to %j", (from, to) => {
  for (const job of ["resizeNearest", "resizeSmoothly"])
    expectSame((loops) => filled(loops[job], frameOf(from, "rgb24", 5), to));
});

test("changing the format", () => {
  checkMostly([frame], (loops, frame) =>
    filled(loops.convert, frame, [frame.width, frame.height], frame.format === "gray8" ? "rgb24" : "gray8"),
  );
});

test("laying out a model's input", () => {
  const margins = fc.array(fc.constantFrom(0, 0, 1, 6), { minLength: 4, maxLength: 4 });
  checkMostly(
    [frame, margins, fc.boolean(), upTo(2)],
    (loops, frame, [left, top, right, bottom], isPlanar, turn) => {
      const depth = depthOf(frame.format);
      const channels = Array.from({ length: depth }, (_, channel) => ({
        source: (channel + turn) % depth,
        levels: new Float32Array(256).map((_, level) => (level - 100 - channel) / 57.3),
      }));
      const [width, height] = [left + frame.width + right, top + frame.height + bottom];
      const tensor = new Float32Array(width * height * depth).fill(9);
      loops.fillTensor(frame, { width, height, left, top, isPlanar, channels }, tensor);
      return tensor;
    },
  );
});

const hasCompiler = createRequire(import.meta.url)
  .resolve.paths("assemblyscript")
  .some((folder) => existsSync(`${folder}/assemblyscript`));

test.skipIf(lacks("the package assemblyscript", hasCompiler))(
  "the committed module is what kernels/ compiles to",
  () => {
    const { status, stderr } = spawnSync(process.execPath, ["scripts/build-kernels.mjs", "--check"], {
      encoding: "utf8",
    });
    expect([status, stderr]).toEqual([0, ""]);
  },
  120_000,
);
