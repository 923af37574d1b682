import { expect, test } from "vitest";
import { SECOND } from "../../core/time.ts";
import { runCell } from "./cell.ts";
import { experimentCells, figuresOf } from "./experiment.ts";

const run = (scheme, changes = {}) =>
  runCell({
    scheme,
    nodes: 512,
    window: 5 * SECOND,
    lookups: "free",
    pairs: 40,
    seed: 1,
    skew: 0,
    options: {},
    ...changes,
  });

test("with free lookups, EXH and TTL fuse every pair once, and Basic fewer", async () => {
  const [exh, ttl, basic] = [await run("exh"), await run("dans-ttl"), await run("dans-basic")];
  expect([exh, ttl]).toMatchObject(Array(2).fill({ opr: 1, duplicates: 0 }));
  expect(exh.messagesPerPair).toBeGreaterThan(2 * 512);
  expect(basic.opr).toBeGreaterThan(0.5);
  expect(basic.opr).toBeLessThan(0.95);
});

test("TTL fuses under clock skew that defeats Basic", async () => {
  const skew = 60 * SECOND;
  expect((await run("dans-ttl", { skew })).opr).toBe(1);
  expect((await run("dans-basic", { skew })).opr).toBeLessThan(0.2);
});

test("TTL as published leaves out the time that lookups take, and a bound on it mends that", async () => {
  expect((await run("dans-ttl", { lookups: "timed" })).opr).toBeLessThan(0.7);
  expect((await run("dans-ttl", { lookups: "timed", options: { search: 60 * SECOND } })).opr).toBe(1);
});

test("pruning by each sender's own delays breaks the crossing of their tracks", async () => {
  expect((await run("dans-ttl", { pairs: 80, options: { prune: SECOND } })).opr).toBeLessThan(0.5);
});

test.each(["pinned", "spread"])(
  "%s fuses every pair once, for a twentieth of TTL's messages",
  async (scheme) => {
    const [ours, ttl] = [await run(scheme, { lookups: "timed" }), await run("dans-ttl", { pairs: 10 })];
    expect(ours).toMatchObject({ opr: 1, duplicates: 0 });
    expect(ours.messagesPerPair).toBeGreaterThan(1);
    expect(ours.messagesPerPair).toBeLessThan(ttl.messagesPerPair / 20);
  },
);

test("figures have a point for each size, none for the variations, and one line for those that coincide", () => {
  const rows = experimentCells(10, 1).map((cell) => {
    const opr = cell.scheme === "dans-basic" ? cell.window / (10 * SECOND) : 1;
    return { cell, result: { opr, messagesPerPair: cell.scheme === "exh" ? cell.nodes : 100 } };
  });
  const figures = figuresOf(rows);
  const names = (file) => figures.get(file).series.map(({ name }) => name);
  expect(names("figure-8-free.svg")).toEqual(["EXH and TTL", "Basic, 1.7s window", "Basic, 5s window"]);
  expect(names("figure-9.svg")).toEqual(["EXH", "Basic and TTL and pinned and spread"]);
  for (const { points } of [...figures.values()].flatMap(({ series }) => series)) {
    expect(points.map(([nodes]) => nodes)).toEqual([1_024, 4_096, 8_192]);
  }
});
