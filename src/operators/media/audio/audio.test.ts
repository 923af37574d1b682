import { describe, expect, test } from "vitest";
import { openFilter, operatorNamed } from "../../../../test/media/drive.ts";
import { seededRandom } from "../../../core/random.ts";

const RATE = 48_000;
const samples = (length, at) => new Float32Array(length).map((_, index) => at(index));

/** A chord of many tones, which can be delayed by any fraction of a sample. */
function heardAfter(delaysSeconds, length = 2_048) {
  const random = seededRandom(1);
  const tones = Array.from({ length: 200 }, () => [2 * Math.PI * 20_000 * random(), 7 * random()]);
  const at = (seconds) =>
    tones.reduce((sum, [speed, phase]) => sum + Math.sin(speed * seconds + phase) / 100, 0);
  return {
    rate: RATE,
    channels: delaysSeconds.map((delay) => samples(length, (index) => at(index / RATE - delay))),
  };
}

test("audio-level measures a sine, and gives silence a number", async () => {
  const level = await openFilter("audio-level");
  const sine = samples(480, (index) => 0.5 * Math.sin((2 * Math.PI * index) / 48));
  expect(level({ rate: RATE, channels: [sine] })).toEqual({
    rms: expect.closeTo(0.35355, 4),
    peak: 0.5,
    db: expect.closeTo(-9.03),
  });
  expect(level({ rate: RATE, channels: [new Float32Array(0)] })).toEqual({ rms: 0, peak: 0, db: -120 });
  expect(() => level({ rate: RATE, channels: [[1, 2]] })).toThrow("expected an audio block");
});

describe("sound-direction", () => {
  const SQUARE = [
    [0, 0],
    [0.2, 0],
    [0.2, 0.2],
    [0, 0.2],
  ];
  const from = (degrees, places) => {
    const angle = (degrees * Math.PI) / 180;
    return heardAfter(places.map(([x, y]) => -(x * Math.cos(angle) + y * Math.sin(angle)) / 343));
  };

  test.each([10, 100, 222, 315])("finds a distant sound at %i°", async (degrees) => {
    const { angle, confidence } = (await openFilter("sound-direction", { microphones: SQUARE }))(
      from(degrees, SQUARE),
    );
    expect(Math.abs(angle - degrees)).toBeLessThan(1.5);
    expect(confidence).toBeGreaterThan(0.5);
  });

  test("a pair gives the lesser of the two angles that it cannot tell apart", async () => {
    const microphones = SQUARE.slice(0, 2);
    const { angle } = (await openFilter("sound-direction", { microphones }))(from(300, microphones));
    expect(Math.abs(angle - 60)).toBeLessThan(1.5);
  });

  test("finds a place under hanging microphones", async () => {
    const microphones = [
      [0, 0, 2],
      [4, 0, 2],
      [4, 3, 2.5],
      [0, 3, 2],
    ];
    const block = heardAfter(microphones.map(([x, y, z]) => Math.hypot(x - 1, y - 2, z) / 343));
    expect((await openFilter("sound-direction", { microphones, area: [4, 3] }))(block)).toMatchObject({
      x: expect.closeTo(1 / 4, 2),
      y: expect.closeTo(2 / 3, 2),
    });
  });

  test("is silent with the room, and says what is wrong with its array", async () => {
    const find = await openFilter("sound-direction", { microphones: SQUARE });
    expect(find({ rate: RATE, channels: SQUARE.map(() => new Float32Array(512)) })).toBeUndefined();
    expect(() => find(heardAfter([0, 0], 8))).toThrow("has 2 channels, but microphones lists 4 places");
    const mistakeIn = (params) => operatorNamed("sound-direction").check(params)[0].message;
    expect(
      mistakeIn({
        microphones: [
          [0, 0],
          [0, 0, 0],
        ],
      }),
    ).toMatch("same place");
    expect(mistakeIn({ microphones: SQUARE.slice(2), area: [1, 1] })).toMatch(
      "from 3 to 32 microphones, not 2",
    );
  });
});

describe("onset", () => {
  const CLAPS_MS = [300, 810, 1_333];

  async function onsetsMs(method, blockLength, hum) {
    const random = seededRandom(2);
    const sound = samples(1.6 * RATE, (index) => {
      const since =
        (1_000 * index) / RATE - (CLAPS_MS.findLast((ms) => ms <= (1_000 * index) / RATE) ?? -1e9);
      return hum * Math.sin(index / 40) + (random() - 0.5) * (0.01 + 0.4 * Math.exp(-since / 20));
    });
    const listen = await openFilter("onset", { method });
    const found = [];
    for (let start = 0; start < sound.length; start += blockLength) {
      const time = Math.floor((start / RATE) * 1e6);
      const emit = ({ offsetMs }) => found.push(time / 1_000 + offsetMs);
      listen({ rate: RATE, channels: [sound.subarray(start, start + blockLength)] }, { time, emit });
    }
    return found;
  }

  test.each([
    ["spectrum", 64],
    ["spectrum", 48_000],
    ["energy", 1_024],
  ])("%s finds each clap once, in blocks of %i", async (method, length) => {
    const found = await onsetsMs(method, length, 0);
    expect(found.map((ms, index) => Math.abs(ms - CLAPS_MS[index]) < 15)).toEqual([true, true, true]);
  });

  test("only the spectrum hears claps through a loud hum", async () => {
    expect(await onsetsMs("spectrum", 1_024, 0.5)).toHaveLength(3);
    expect(await onsetsMs("energy", 1_024, 0.5)).toHaveLength(0);
  });
});
