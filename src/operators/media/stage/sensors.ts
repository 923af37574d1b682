import { mixHash } from "../../../core/hash.ts";
import { defineOperator } from "../../../core/operator.ts";
import type { ParamsOf } from "../../../core/params.ts";
import { MICROPHONES_PARAM, microphoneMistakes, type Place } from "../audio/places.ts";
import { FRAME_SCALING_BEHAVIORS, FRAME_SCALING_PARAMS } from "../frame-scaling.ts";
import { BLOCK_BYTES, FRAME_BYTES, processorTime } from "../measured.ts";
import { LARGEST_SIDE, newFrame } from "../values.ts";
import { frameAgreement, scaledSide } from "../vision/scaling.ts";
import { noiseTable, type Pose, STAGE_METRES } from "./scene.ts";
import { STAGE_PARAMS, stageSensor } from "./stage-sensor.ts";

const SHARED =
  "Stage sensors with the same `seed` and `performers` sense the same 8 × 6 m stage. The port `truth` gives " +
  "`{ performers: [{ name, shape, x, y }] }` just before each object.";

/** The deviation of each sensor's noise where `noise` is 1: levels of 255, or a share of full scale for sound. */
const USUAL_NOISE = { camera: 6, microphones: 0.01, floor: 12 };

const SIDE = { type: "number", integer: true, min: 16, max: LARGEST_SIDE, adjustable: true } as const;
const CAMERA_PARAMS = {
  ...STAGE_PARAMS,
  width: { ...SIDE, default: 640, summary: "In pixels, before `scale`." },
  height: { ...SIDE, default: 480, summary: "In pixels, before `scale`." },
  ...FRAME_SCALING_PARAMS,
} as const;

export const stageCamera = defineOperator({
  name: "stage-camera",
  summary: "Films a synthetic stage from above, where colored shapes dance.",
  description: SHARED,
  example: { width: 640, height: 480, fps: 30 },
  params: CAMERA_PARAMS,
  output: "video",
  rules: ({ width, height, scale, fps, frameStep }) => ({
    size: scaledSide(width, scale) * scaledSide(height, scale) * 3,
    frequency: fps / frameStep,
    ...processorTime({ perOutput: 1.6 / FRAME_BYTES }),
  }),
  behaviors: FRAME_SCALING_BEHAVIORS,
  compare: frameAgreement,
  ...stageSensor<ParamsOf<typeof CAMERA_PARAMS>>(async (context) => {
    const { CameraView } = await import("./camera-view.ts");
    const view = new CameraView(context.params.seed, context.params.noise * USUAL_NOISE.camera);
    return (poses, time) => {
      const { width, height, scale } = context.params;
      return view.render(poses, time, scaledSide(width, scale), scaledSide(height, scale));
    };
  }),
});

const MICROPHONE_PARAMS = {
  ...STAGE_PARAMS,
  rate: {
    type: "number",
    integer: true,
    min: 8_000,
    max: 192_000,
    default: 16_000,
    summary: "Samples a second.",
  },
  microphones: {
    ...MICROPHONES_PARAM,
    default: [
      [1, 1],
      [4, 0.5],
      [7, 1],
      [7, 5],
      [4, 5.5],
      [1, 5],
    ],
  },
} as const;

export const stageMicrophones = defineOperator({
  name: "stage-microphones",
  summary: "Hears the synthetic stage's singer through an array of microphones, with echoes.",
  description: `Each block holds the sound that led up to its time. She claps twice a second. ${SHARED}`,
  example: { rate: 16_000 },
  params: MICROPHONE_PARAMS,
  check: ({ microphones }) => microphoneMistakes(microphones, 1),
  output: "audio",
  rules: ({ rate, fps, microphones }) => ({
    size: Math.round(rate / fps) * microphones.length * 4,
    frequency: fps,
    ...processorTime({ perOutput: 0.1 / BLOCK_BYTES }),
  }),
  ...stageSensor<ParamsOf<typeof MICROPHONE_PARAMS>>(
    async ({ params: { seed, rate, noise, microphones } }) => {
      const { SoundField } = await import("./sound-field.ts");
      const field = new SoundField(seed, rate, noise * USUAL_NOISE.microphones);
      return ([singer], time, previous) =>
        field.render(singer as Pose, microphones as Place[], previous, time);
    },
  ),
});

const TILES = { columns: 32, rows: 24 };
/** How far a performer's weight spreads. */
const FOOTPRINT_METRES = 0.4;

export const stageFloor = defineOperator({
  name: "stage-floor",
  summary: "Feels the synthetic stage's performers through pressure tiles in its floor.",
  description:
    `Emits a gray ${TILES.columns}×${TILES.rows} frame, brighter where the pressure is higher, so ` +
    `\`color-blobs\` with "#ffffff" and a \`tolerance\` of 1 finds the feet. ${SHARED}`,
  example: { fps: 30 },
  params: STAGE_PARAMS,
  output: "video",
  rules: ({ fps }) => ({
    size: TILES.columns * TILES.rows,
    frequency: fps,
    ...processorTime({ fixed: 0.03 }),
  }),
  ...stageSensor<ParamsOf<typeof STAGE_PARAMS>>(async ({ params: { seed, noise } }) => {
    const { columns, rows } = TILES;
    const draws = noiseTable(seed + 3, 16 * columns * rows);
    return (poses, time) => {
      const frame = newFrame(columns, rows, "gray8");
      const from = mixHash(seed, time) % (draws.length - columns * rows);
      for (let tile = 0; tile < columns * rows; tile++) {
        let pressure = (draws[from + tile] as number) * noise * USUAL_NOISE.floor;
        for (const { x, y } of poses) {
          const across = (((tile % columns) + 0.5) / columns - x) * STAGE_METRES.width;
          const along = ((Math.floor(tile / columns) + 0.5) / rows - y) * STAGE_METRES.depth;
          pressure +=
            255 * Math.max(0, 1 - (across * across + along * along) / (FOOTPRINT_METRES * FOOTPRINT_METRES));
        }
        frame.data[tile] = Math.max(0, Math.min(255, Math.round(pressure)));
      }
      return frame;
    };
  }),
});
