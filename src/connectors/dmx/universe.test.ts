import { expect, onTestFinished, test, vi } from "vitest";
import { lookOf } from "./look.ts";
import { artnetWire, sacnWire } from "./packets.ts";
import { Universe } from "./universe.ts";

const patch = { channel: 10, channels: { color: 2 }, full: 1 };

test.each([
  [0.5, { 10: 128 }],
  [[2, null, -1, true], { 10: 255, 12: 0, 13: 255 }],
  [
    { color: "#0a0B0c", 5: Float32Array.of(1) },
    { 11: 10, 12: 11, 13: 12, 14: 255 },
  ],
])("%j sets %j", (value, levels) => expect(Object.fromEntries(lookOf(value, patch))).toEqual(levels));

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
  expect(lastThree(sacnWire(1, 100), 111)).toEqual([254, 255, 0]);
  expect(lastThree(artnetWire(0), 12)).toEqual([255, 1, 2]);
});

test("a change leaves at once, a flood at 44 Hz at most, and a silence is refreshed within a second", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] });
  onTestFinished(() => void vi.useRealTimers());
  const sent = [];
  const socket = { send: (packet) => sent.push({ at: performance.now(), level: packet[18] }) };
  const universe = new Universe(socket, {}, artnetWire(0), () => {});
  for (let level = 1; level <= 200; level++) {
    universe.set(new Map([[1, level]]));
    vi.advanceTimersByTime(1);
  }
  vi.advanceTimersByTime(5_000);
  const gaps = [...sent.slice(1), { at: performance.now() }].map(({ at }, index) => at - sent[index].at);
  expect(sent[0]).toEqual({ at: 0, level: 1 });
  expect(sent.find(({ level }) => level === 200).at).toBeLessThan(223);
  expect(Math.min(...gaps.slice(0, -1))).toBeGreaterThan(1_000 / 44);
  expect(Math.max(...gaps)).toBeLessThan(1_000);
});
