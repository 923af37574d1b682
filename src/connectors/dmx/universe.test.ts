import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { checkParams } from "../../workflow/params.ts";
import { FrameClock } from "./frame-clock.ts";
import { mergeLayers } from "./layer.ts";
import { lookOf } from "./look.ts";
import { artnetWire, sacnWire } from "./packets.ts";
import { PATCH_PARAMS } from "./params.ts";
import { patchOf } from "./patch.ts";
import { Playback } from "./playback.ts";
import { Universe } from "./universe.ts";

const patchWith = (params) => patchOf({ ...checkParams(params, PATCH_PARAMS), universe: 1 });
const patch = patchWith({ channel: 10, channels: { color: 2 }, full: 1 });
const partsOf = (playback) => playback.painted().map((layer) => ({ layer, start: 0 }));

/** The channels that are not 9 once the value has been laid over a universe of 9s. */
function channelsSetBy(value) {
  const playback = new Playback(patch, () => {});
  for (const look of [new Array(503).fill(9 / 255), value]) playback.set(lookOf(look, patch), undefined, 0);
  const bytes = new Uint8Array(512);
  mergeLayers(partsOf(playback), bytes);
  return Object.fromEntries(
    [...bytes].map((byte, at) => [at + 1, byte]).filter(([at, byte]) => at >= 10 && byte !== 9),
  );
}

test.each([
  [0.5, { 10: 128 }],
  [[2, null, -1, true], { 10: 255, 12: 0, 13: 255 }],
  [
    { color: "#0a0B0c", 5: Float32Array.of(1) },
    { 11: 10, 12: 11, 13: 12, 14: 255 },
  ],
  [{ color: "#f80" }, { 11: 255, 12: 136, 13: 0 }],
])("%j sets %j", (value, levels) => expect(channelsSetBy(value)).toEqual(levels));

test.each([
  [Number.NaN, /NaN is not a level/],
  [{ colour: 1 }, /Did you mean "color"/],
  [{ 504: 1 }, /no channel 513/],
  [{ 0: 1 }, /counted from 1/],
  [[[1]], /a nested value is not a level/],
])("%j is refused", (value, error) => expect(() => lookOf(value, patch)).toThrow(error));

test("sequence numbers wrap, and Art-Net's skip 0", () => {
  const lastThree = (wire, index) =>
    Array.from({ length: 257 }, () => wire.packet(new Uint8Array(1))[index]).slice(-3);
  expect(lastThree(sacnWire(1, 100, new Uint8Array(16)), 111)).toEqual([254, 255, 0]);
  expect(lastThree(artnetWire(0), 12)).toEqual([255, 1, 2]);
});

test("a change leaves at once, a flood at 44 Hz at most, and a silence is refreshed within a second", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const sent = [];
  const send = (levels) => sent.push({ at: performance.now(), level: levels[0] });
  const universe = new Universe({ openingSends: 0, send }, new FrameClock());
  const plain = patchWith({});
  const playback = new Playback(plain, () => {});
  universe.sources.add(() => partsOf(playback));
  for (let level = 1; level <= 2_000; level++) {
    playback.set(lookOf(level === 2_000 ? 255 : level % 255, plain), undefined, 0);
    universe.refresh();
    await vi.advanceTimersByTimeAsync(1);
  }
  await vi.advanceTimersByTimeAsync(5_000);
  const gaps = [...sent.slice(1), { at: performance.now() }].map(({ at }, index) => at - sent[index].at);
  expect(sent[0]).toEqual({ at: 0, level: 1 });
  expect(sent.find(({ level }) => level === 255).at).toBeLessThan(2_023);
  expect(sent.filter(({ at }) => at < 2_000)).toHaveLength(88);
  expect(Math.min(...sent.slice(44).map(({ at }, index) => at - sent[index].at))).toBeGreaterThanOrEqual(
    1_000,
  );
  expect(Math.min(...gaps.slice(0, -1))).toBeGreaterThanOrEqual(22);
  expect(Math.max(...gaps)).toBeLessThan(1_000);
});

test("the closing look and the end of the stream keep to the frame rate", async () => {
  const times = [];
  const send = () => times.push(performance.now());
  const line = { openingSends: 0, send, farewell: () => [send, send, send], close() {} };
  const universe = new Universe(line, new FrameClock());
  const playback = new Playback(patch, () => {});
  universe.sources.add(() => partsOf(playback));
  for (const level of [1, 0]) {
    await Promise.resolve();
    playback.set(lookOf(level, patch), undefined, 0);
    universe.refresh();
  }
  await universe.close();
  expect(times).toHaveLength(7);
  expect(Math.min(...times.slice(1).map((time, index) => time - times[index]))).toBeGreaterThan(1_000 / 44);
});

test("after a takeover a receiver takes one of the first two packets, whichever number it saw last", () => {
  const wire = sacnWire(1, 100, new Uint8Array(16));
  wire.takeOver();
  const numbers = [0, 1].map(() => wire.packet(new Uint8Array(1))[111]);
  const isTaken = (number, last) => (last - number + 256) % 256 >= 20;
  for (let last = 0; last < 256; last++) expect(numbers.some((number) => isTaken(number, last))).toBe(true);
});

test("merging equals a model that keeps every look, on random looks from three nodes", () => {
  const look = fc.tuple(fc.nat(2), fc.array(fc.option(fc.nat(255)), { maxLength: 6 }));
  const rules = fc.array(fc.constantFrom("highest", "latest"), { minLength: 3, maxLength: 3 });
  const property = fc.property(rules, fc.array(look, { maxLength: 20 }), (merges, looks) => {
    const nodes = merges.map((merge) => new Playback(patchWith({ merge }), () => {}));
    for (const [node, levels] of looks)
      nodes[node].set(lookOf(levels, nodes[node].layout.patch), undefined, 0);
    const bytes = new Uint8Array(512);
    mergeLayers(nodes.flatMap(partsOf), bytes);
    const expected = Array.from({ length: 6 }, (_, channel) => {
      const last = (isFrom) =>
        looks.findLast(([node, levels]) => isFrom(node) && (levels[channel] ?? -1) >= 0);
      const own = merges.map((merge, index) => merge === "highest" && last((node) => node === index));
      const candidates = [...own, last((node) => merges[node] === "latest")].filter(Boolean);
      return Math.max(0, ...candidates.map(([, levels]) => levels[channel]));
    });
    expect([...bytes.subarray(0, 6)]).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("with merge: highest each key holds its own levels, and all come back from their states in any order", () => {
  const keyed = patchWith({ merge: "highest" });
  const [first, second] = [new Playback(keyed, () => {}), new Playback(keyed, () => {})];
  const states = new Map();
  for (const [key, value] of [
    ["a", [100, 10]],
    ["b", [20, 200]],
    ["a", [40]],
    [undefined, { master: 0.5 }],
  ]) {
    states.set(key, structuredClone(first.set(lookOf(value, keyed), key, key && 0)));
  }
  for (const [key, state] of [...states].reverse()) second.resume(state, key, -Infinity);
  for (const playback of [first, second]) {
    const bytes = new Uint8Array(512);
    mergeLayers(partsOf(playback), bytes);
    expect([...bytes.subarray(0, 3)]).toEqual([20, 100, 0]);
  }
});

test("keys that share one set of levels save it once", () => {
  const playback = new Playback(patch, () => {});
  const states = ["a", "b", "c"].map((key) => playback.set(lookOf(1, patch), key, 0));
  expect(states.map(({ held }) => held?.row)).toEqual([undefined, undefined, [1]]);
});

test("a universe is silent while its peer may not act, and ends without a word when it is handed over", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const send = vi.fn();
  let mayAct = true;
  const universe = new Universe(
    { openingSends: 0, send, farewell: () => [send], close() {} },
    new FrameClock(),
    () => mayAct,
  );
  const playback = new Playback(patch, () => {});
  playback.set(lookOf(1, patch), undefined, 0);
  universe.sources.add(() => partsOf(playback));
  universe.refresh();
  const counts = [];
  for (const [isAllowed, spanMs] of [
    [true, 100],
    [false, 5_000],
    [true, 100],
  ]) {
    mayAct = isAllowed;
    await vi.advanceTimersByTimeAsync(spanMs);
    counts.push(send.mock.calls.length);
  }
  universe.isHandedOver = true;
  await universe.close();
  expect([...counts, send.mock.calls.length]).toEqual([3, 3, 6, 6]);
});
