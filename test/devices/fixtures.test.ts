import { join } from "node:path";
import fc from "fast-check";
import { buildWorkflow, testWorkflow } from "tuttiflow";
import { describe, expect, onTestFinished, test } from "vitest";
import { parseFixture } from "../../src/connectors/dmx/fixture-file.ts";
import { poseTowards } from "../../src/connectors/dmx/geometry.ts";
import { folderWith, tutti } from "../support/command.ts";
import { lacksSharedData, sharedData } from "../support/needs.ts";
import { expectLevels, startLights } from "./lights-support.ts";
import { eventually, feed } from "./support.ts";

describe.skipIf(lacksSharedData())("the Open Fixture Library's", () => {
  const file = (name) => sharedData(`fixtures/${name}.json`);

  // 90° of 540° is a sixth of the scale, and 36° of 180° a fifth.
  test.each([
    ["8bit", [43, 51]],
    ["16 bit", [0x2a, 0xab, 0x33, 0x33]],
    ["16bit-alt", [0x2a, 0x33, 0xab, 0x33]],
    ["24bit", [0x2a, 0xaa, 0xab, 0x33, 0x33, 0x33]],
    ["24 bit (alternate)", [0x2a, 0x33, 0xaa, 0x33, 0xab, 0x33]],
  ])("Pan/Tilt Fader, in %s", async (mode, levels) => {
    const { shows } = await startLights({ fixture: file("pan-tilt"), mode, channel: 3 });
    await shows({ pan: 90, tilt: 36 }, [0, 0, ...levels]);
  });

  test.each([
    ["8bit", [204, 109, 0, 51]],
    ["16bit", [0xcc, 0xcc, 0x6d, 0x3a, 0, 0, 0x33, 0x33]],
    ["24bit", [0xcc, 0xcc, 0xcc, 0x6d, 0x3a, 0x06, 0, 0, 0, 0x33, 0x33, 0x33]],
  ])("RGBW Fader, in %s, has its colours scaled for want of a dimmer", async (mode, levels) => {
    const { shows } = await startLights({ fixture: file("rgbw-fader"), mode });
    await shows({ color: "#ff8800", dimmer: 0.8, white: 0.25 }, levels);
    await shows({ blackout: true }, []);
  });

  test("Phantom 50 LED Spot, in both modes within one rig", async () => {
    const { packets, push, said } = await startLights({
      types: { phantom: file("phantom-50-led-spot") },
      fixtures: {
        big: { type: "phantom", mode: "13ch", at: 1 },
        small: { type: "phantom", mode: "8ch", at: 2, universe: 7 },
      },
    });
    const look = { pan: 90, color: "#ff8800", dimmer: 0.8 };
    push({
      big: look,
      small: { ...look, color: "dark blue", tilt: 54, gobo: "biohazard", prism: "3-facet" },
    });
    // The file's defaults centre the tilt, set the speed and open the shutter. Orange is 49 to 55 on the wheel.
    await expectLevels(packets, [0x2a, 0x80, 0xab, 0x80, 128, 52, 255, 204]);
    await expectLevels(packets, [0, 43, 51, 60, 255, 204, 36, 0, 136], 7);
    push({ master: 0.5, big: { "Gobo Rotation": { dmx: 100 } } });
    await expectLevels(packets, [0x2a, 0x80, 0xab, 0x80, 128, 52, 255, 102, 0, 100]);
    push({ big: { gobo: "biohazzard" } });
    await eventually(() =>
      expect(said.join()).toMatch(/big: its Gobo has no "biohazzard". Did you mean "biohazard"/),
    );
  });
});

const color = (name) => ({ capability: { type: "ColorIntensity", color: name } });
const BAR = {
  name: "Bar",
  matrix: { pixelCount: [2, 1, 1] },
  availableChannels: {
    Master: {
      capabilities: [
        { dmxRange: [0, 9], type: "ShutterStrobe", shutterEffect: "Closed" },
        { dmxRange: [10, 110], type: "Intensity" },
        { dmxRange: [111, 255], type: "ShutterStrobe", shutterEffect: "Strobe" },
      ],
    },
  },
  templateChannels: {
    "R $pixelKey": color("Red"),
    "G $pixelKey": color("Green"),
    "B $pixelKey": color("Blue"),
  },
  modes: [
    {
      name: "Pixels",
      channels: [
        "Master",
        null,
        {
          insert: "matrixChannels",
          repeatFor: "eachPixelXYZ",
          channelOrder: "perPixel",
          templateChannels: ["R $pixelKey", "G $pixelKey", "B $pixelKey"],
        },
      ],
    },
  ],
};

test("a bar's cells take one colour or a list, and a dimmer keeps out of its channel's strobe", async () => {
  const utf16 = Buffer.from(`\ufeff${JSON.stringify(BAR, null, 2).replaceAll("\n", "\r\n")}`, "utf16le");
  const { shows } = await startLights({ fixture: join(folderWith({ "bar.json": utf16 }), "bar.json") });
  await shows({ color: "#010203", dimmer: 1 }, [110, 0, 1, 2, 3, 1, 2, 3]);
  await shows({ color: [null, "#040506"], master: 0.5 }, [60, 0, 1, 2, 3, 4, 5, 6]);
  await shows({ blackout: true }, [0, 0, 1, 2, 3, 4, 5, 6]);
});

test("with merge: highest, light takes the highest and a head's motors the latest", async () => {
  const params = { merge: "highest", fixtures: { spot: { type: ["pan", "dimmer"], at: 1 } } };
  const { shows } = await startLights(params, params);
  await shows({ spot: { pan: 540, dimmer: 0.8 } }, [255, 204], 0);
  await shows({ spot: { pan: 108, dimmer: 0.2 } }, [51, 204], 1);
});

const withModes = (...modes) => JSON.stringify({ ...BAR, modes });

test.each([
  ["<FixtureDefinition>", undefined, /not JSON. Download the fixture in the Open Fixture Library's own JSON/],
  [JSON.stringify(BAR).slice(0, 50), undefined, /it is not JSON/],
  ['{"redirectTo":"maker/other"}', undefined, /only points to "maker\/other"/],
  ['{"name":"x"}', undefined, /not in the Open Fixture Library's format \(at modes/],
  ["[".repeat(100_000) + "]".repeat(100_000), undefined, /not in the Open Fixture Library's format/],
  [JSON.stringify(BAR), "Pixles", /no mode "Pixles". Did you mean "Pixels"/],
  [
    withModes(BAR.modes[0], { name: "One", channels: ["Master"] }),
    undefined,
    /2 modes, so set `mode`.*Pixels, One/,
  ],
  [
    withModes({ name: "One", channels: ["Mister"] }),
    undefined,
    /the channel "Mister", which it does not define/,
  ],
  [JSON.stringify({ ...BAR, matrix: { pixelCount: [200, 1, 1] } }), undefined, /more than the 512 channels/],
  [JSON.stringify({ ...BAR, matrix: { pixelCount: [1e6, 1e6, 1] } }), undefined, /over 4096 pixels/],
])("a file that cannot be used is refused with the cause (%#)", (text, mode, cause) => {
  expect(() => parseFixture(text, mode)).toThrow(cause);
});

test("check and run both refuse such a file, with its name and the node's place", async () => {
  const nodes = { feed, bar: { use: "sacn-out", from: "feed", with: { fixture: "bar.json", mode: "Wide" } } };
  const cwd = folderWith({ "flow.json": { nodes }, "bar.json": BAR });
  for (const command of ["check", "run"]) {
    const { status, stderr } = await tutti([command, "flow.json"], { cwd });
    expect(stderr).toMatch(/flow.json:1:\d+: .*bar.json cannot be used: it has no mode "Wide"/);
    expect(status).toBe(2);
  }
});

test.each([
  [
    { fixtures: { a: { type: "head", at: 1 }, b: { type: "rgb", at: 8 } } },
    /"b" takes channels 8 to 10, but "a" has channel 8/,
  ],
  [{ fixtures: { a: { type: "head", at: 510 } } }, /510 to 517, beyond 512/],
  [{ fixtures: { a: { type: "rbg", at: 1 } } }, /Did you mean "rgb"/],
  [{ fixtures: { a: { type: "rgb", adress: 1 } } }, /In "a"/],
  [{ channels: { pan: { at: 1, bits: 16 }, tilt: 2 } }, /"tilt" is on the low byte of "pan"/],
  [{ channels: { pan: { at: 512, bits: 16 } } }, /beyond channel 512/],
  [{ universe: 63_999, universes: 2 }, /no universe 64000/],
  [{ cid: "desk" }, /must be a UUID/],
])("%j is a mistake", async (params, message) => {
  const nodes = { in: { use: "input" }, lights: { use: "sacn-out", from: "in", with: params } };
  await expect(buildWorkflow({ nodes })).rejects.toThrow(message);
});

describe("aim", () => {
  async function posesFor(params, points) {
    const nodes = { in: { use: "input" }, aim: { use: "aim", from: "in", with: params } };
    const run = await testWorkflow(await buildWorkflow({ nodes }));
    onTestFinished(() => run.abort());
    for (const point of points) run.input("in").push(point);
    await run.advance("1ms");
    return run
      .outputs("aim")
      .map(({ value }) => [value.pan, value.tilt].map((angle) => Math.round(angle * 1e6) / 1e6));
  }

  test("gives the angles that a drawing gives, and holds still with nobody to follow", async () => {
    const points = [{ x: 0.5, y: 0.5 }, { people: [] }, { people: [{ x: 1, y: 0.5 }] }, { x: 0.5, y: 0 }];
    expect(await posesFor({ position: [4, 0, 5], height: 1, area: [8, 8] }, points)).toEqual([
      [270, 180],
      [225, 189.73561],
      [225, 135],
    ]);
  });

  test("follows a walk around the head smoothly, and turns back only at the end of its travel", async () => {
    const circle = Array.from({ length: 30 }, (_, step) => (90 + 10 * step) * (Math.PI / 180));
    const poses = await posesFor(
      { position: [0, 0, 3] },
      circle.map((turn) => ({ x: 3 * Math.cos(turn), y: 3 * Math.sin(turn) })),
    );
    expect(poses.slice(0, 28)).toEqual(circle.slice(0, 28).map((_, step) => [270 + 10 * step, 180]));
    expect(poses[28]).toEqual([370, 90]);
  });

  /** Turns the beam by the tilt and the pan in the head's own frame, and then places the head. */
  function beamOf({ mount, facing, invert }, pan, tilt) {
    const turn = ([a, b], degrees) => {
      const [cos, sin] = [Math.cos, Math.sin].map((of) => of((degrees * Math.PI) / 180));
      return [a * cos - b * sin, a * sin + b * cos];
    };
    const [axis, lean] = turn([1, 0], (tilt - 135) * (invert.includes("tilt") ? -1 : 1));
    const [x, y] = turn([lean, 0], (pan - 270) * (invert.includes("pan") ? -1 : 1));
    return mount === "hanging" ? [...turn([x, y], facing), -axis] : [...turn([x, -y], facing), axis];
  }

  test("takes the nearest of all poses that a search by whole degrees finds", () => {
    const pose = fc.record({ pan: fc.nat(540), tilt: fc.nat(270) });
    const rigging = fc.record({
      mount: fc.constantFrom("hanging", "standing"),
      facing: fc.nat(359),
      invert: fc.subarray(["pan", "tilt"]),
    });
    const property = fc.property(rigging, pose, pose, (rig, wanted, last) => {
      const direction = beamOf(rig, wanted.pan, wanted.tilt);
      const hits = (pan, tilt) =>
        Math.hypot(...beamOf(rig, pan, tilt).map((part, axis) => part - direction[axis])) < 1e-6;
      const move = (pan, tilt) => Math.max(Math.abs(pan - last.pan), Math.abs(tilt - last.tilt));
      let least = Infinity;
      for (let pan = 0; pan <= 540; pan++) {
        for (const tilt of [wanted.tilt, 270 - wanted.tilt])
          if (hits(pan, tilt)) least = Math.min(least, move(pan, tilt));
      }
      const found = poseTowards({ ...rig, pan: [0, 540], tilt: [0, 270] }, direction, last);
      expect(hits(found.pan, found.tilt)).toBe(true);
      expect(move(found.pan, found.tilt)).toBeCloseTo(least, 4);
    });
    fc.assert(property, { seed: 1, numRuns: 150 });
  });
});
