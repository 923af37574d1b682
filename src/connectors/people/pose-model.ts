// BlazePose: the joints of one person, from a square of the frame that is centred on the hips with the head up.
import { readFile } from "node:fs/promises";
import type { VideoFrame } from "../../core/kinds.ts";
import { JOINTS } from "../../operators/media/positions/skeleton.ts";
import { bytesPerPixel } from "../../operators/media/values.ts";
import { type PoseModelName, poseModelPath } from "../models/catalog.ts";
import { openSession, type Session, type SessionSettings } from "../models/runtime.ts";
import { type Numbers, sigmoid } from "../models/tensors.ts";
import { tfliteToOnnx } from "../models/tflite.ts";

const SIDE = 256;
/** Each landmark is x, y, z, and the logits of being visible and of being in the square. */
const LANDMARK_NUMBERS = 5;
/** After the joints come two landmarks that say where to look next: the square's centre, and a point above it. */
const [NEXT_CENTRE, NEXT_TOP] = [33, 34];
/** The room around a body that the model was trained with. */
export const MARGIN = 1.25;
const [HEAT_SIDE, HEAT_MAPS, HEAT_REACH] = [64, 39, 3];

/** In the frame's pixels. `angle` turns it clockwise. */
export interface Square {
  readonly x: number;
  readonly y: number;
  readonly side: number;
  readonly angle: number;
}

/** In the frame's pixels. `z` grows away from the camera, and is 0 at the hips. */
export interface Landmark {
  readonly x: number;
  readonly y: number;
  readonly z: number;
  readonly score: number;
}

export interface Figure {
  /** How likely it is that the square holds a person. */
  readonly presence: number;
  readonly joints: readonly Landmark[];
  readonly next: Square;
}

export async function openPoseModel(name: PoseModelName, settings: SessionSettings): Promise<Session> {
  const path = await poseModelPath(name);
  return openSession(
    path,
    settings,
    tfliteToOnnx(await readFile(path), { landmarks: 0, presence: 1, heat: 3 }),
  );
}

/** Interpolates. Beyond the frame's edge, its last pixels go on. */
function sample(frame: VideoFrame, { x, y, side, angle }: Square): Numbers {
  const { width, height, data: pixels } = frame;
  const depth = bytesPerPixel(frame.format);
  const [cos, sin] = [(Math.cos(angle) * side) / SIDE, (Math.sin(angle) * side) / SIDE];
  const data = new Float32Array(SIDE * SIDE * 3);
  for (let v = 0.5 - SIDE / 2, out = 0; v < SIDE / 2; v++) {
    for (let u = 0.5 - SIDE / 2; u < SIDE / 2; u++) {
      const across = Math.max(0, Math.min(width - 1, x + u * cos - v * sin - 0.5));
      const down = Math.max(0, Math.min(height - 1, y + u * sin + v * cos - 0.5));
      const column = across | 0;
      const row = down | 0;
      const right = column + 1 < width ? depth : 0;
      const below = row + 1 < height ? width * depth : 0;
      for (let channel = 0; channel < 3; channel++) {
        const at = (row * width + column) * depth + (depth === 3 ? channel : 0);
        const a = pixels[at] as number;
        const b = pixels[at + below] as number;
        const upper = a + ((pixels[at + right] as number) - a) * (across - column);
        const lower = b + ((pixels[at + below + right] as number) - b) * (across - column);
        data[out++] = (upper + (lower - upper) * (down - row)) / 255;
      }
    }
  }
  return { shape: [1, SIDE, SIDE, 3], data };
}

/** Moves a landmark to the middle of the heat around it, where there is enough. */
function refine(heat: ArrayLike<number>, index: number, u: number, v: number): [number, number] {
  const cell = SIDE / HEAT_SIDE;
  const near = (at: number): number[] =>
    Array.from({ length: 2 * HEAT_REACH + 1 }, (_, step) => Math.floor(at / cell) + step - HEAT_REACH).filter(
      (line) => line >= 0 && line < HEAT_SIDE,
    );
  let [total, most, sumU, sumV] = [0, 0, 0, 0];
  const columns = near(u);
  for (const row of near(v)) {
    for (const column of columns) {
      const weight = sigmoid(heat[(row * HEAT_SIDE + column) * HEAT_MAPS + index] as number);
      total += weight;
      most = Math.max(most, weight);
      sumU += weight * column;
      sumV += weight * row;
    }
  }
  return most >= 0.5 ? [(cell * sumU) / total, (cell * sumV) / total] : [u, v];
}

export async function findFigure(session: Session, frame: VideoFrame, square: Square): Promise<Figure> {
  const { landmarks, presence, heat } = (await session.run([sample(frame, square)])) as Record<
    "landmarks" | "presence" | "heat",
    Numbers
  >;
  const scale = square.side / SIDE;
  const [cos, sin] = [Math.cos(square.angle) * scale, Math.sin(square.angle) * scale];
  const landmark = (index: number): Landmark => {
    const at = (member: number): number => landmarks.data[index * LANDMARK_NUMBERS + member] as number;
    const [u, v] = refine(heat.data, index, at(0), at(1)).map((own) => own - SIDE / 2) as [number, number];
    return {
      x: square.x + u * cos - v * sin,
      y: square.y + u * sin + v * cos,
      z: at(2) * scale,
      score: sigmoid(at(3)),
    };
  };
  const [centre, top] = [landmark(NEXT_CENTRE), landmark(NEXT_TOP)];
  const [dx, dy] = [top.x - centre.x, top.y - centre.y];
  return {
    presence: presence.data[0] as number,
    joints: JOINTS.map((_, index) => landmark(index)),
    next: { x: centre.x, y: centre.y, side: 2 * MARGIN * Math.hypot(dx, dy), angle: Math.atan2(dx, -dy) },
  };
}
