import type { VideoFrame } from "../../core/kinds.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Box } from "../../operators/media/positions/points.ts";
import { isFrame } from "../../operators/media/values.ts";
import { modelInput } from "../../operators/media/vision/model-input.ts";
import { scaledSide } from "../../operators/media/vision/scaling.ts";

/** A model names a side that it leaves open. */
export type OpenShape = readonly (number | string)[];

export interface Numbers {
  readonly shape: readonly number[];
  readonly data: ArrayLike<number>;
}

/** The box of the frame that a model sees, padding included, and how many pixels it sees it in. */
export interface View extends Box {
  readonly columns: number;
  readonly rows: number;
}

export interface PictureSettings {
  readonly range: readonly number[] | undefined;
  readonly mean: readonly number[];
  readonly deviation: readonly number[];
  readonly order: "rgb" | "bgr";
  readonly fit: "pad" | "stretch";
  readonly size: readonly number[] | undefined;
}

function isFixed(side: number | string | undefined): side is number {
  return typeof side === "number" && side > 0;
}

function isTensor(value: unknown): value is { shape: number[]; data: unknown } {
  return isRecord(value) && Array.isArray(value.shape);
}

/** What a value has for one of a model's `count` inputs. Many models name theirs `data`, as frames do their bytes. */
export function inputIn(value: unknown, name: string, count: number): unknown {
  const member = isFrame(value) || isTensor(value) ? undefined : ownMember(value, name);
  if (member !== undefined) return member;
  if (count === 1) return value;
  throw new Error(`the model has several inputs, and the value has no member "${name}"`);
}

/** Lays a frame out as the model wants it. */
export function pictureTensor(
  frame: VideoFrame,
  shape: OpenShape,
  type: string,
  settings: PictureSettings,
): Numbers & { view: View } {
  const isPlanar = shape[1] === 1 || shape[1] === 3;
  const [channels, rows, columns] = isPlanar ? shape.slice(1) : [shape[3], shape[1], shape[2]];
  if (shape.length !== 4 || (channels !== 1 && channels !== 3)) {
    throw new Error(`the model takes [${shape.join(", ")}], which is not a picture with 1 or 3 channels`);
  }
  const width = isFixed(columns) ? columns : (settings.size?.[0] ?? frame.width);
  const height = isFixed(rows) ? rows : (settings.size?.[1] ?? frame.height);
  const scale = Math.min(width / frame.width, height / frame.height);
  const [innerWidth, innerHeight] =
    settings.fit === "pad"
      ? [scaledSide(frame.width, scale), scaledSide(frame.height, scale)]
      : [width, height];
  const [left, top] = [(width - innerWidth) >> 1, (height - innerHeight) >> 1];

  const [black = 0, white = type === "uint8" ? 255 : 1] = settings.range ?? [];
  const planes = Array.from({ length: channels }, (_, channel) => {
    const mean = settings.mean[channel % settings.mean.length] ?? 0;
    const deviation = settings.deviation[channel % settings.deviation.length] ?? 1;
    const levels = new Float32Array(256).map(
      (_, level) => (black + ((white - black) * level) / 255 - mean) / deviation,
    );
    return { source: settings.order === "bgr" ? channels - 1 - channel : channel, levels };
  });
  const data = modelInput(frame, innerWidth, innerHeight, {
    width,
    height,
    left,
    top,
    isPlanar,
    channels: planes,
  });
  return {
    shape: isPlanar ? [1, channels, height, width] : [1, height, width, channels],
    data,
    view: {
      left: -left / innerWidth || 0,
      top: -top / innerHeight || 0,
      width: width / innerWidth,
      height: height / innerHeight,
      columns: width,
      rows: height,
    },
  };
}

/** Takes `{ shape, data }`, or numbers alone, which fill the last side that the model leaves open. */
export function numberTensor(value: unknown, shape: OpenShape): Numbers {
  const given = isTensor(value) ? value : undefined;
  const numbers = given ? given.data : value;
  const data = (
    ArrayBuffer.isView(numbers) ? numbers : [numbers].flat(shape.length + 1)
  ) as ArrayLike<number>;
  if (Array.isArray(data) && !data.every((item) => typeof item === "number")) {
    throw new Error("expected a video frame, a list of numbers, or { shape, data }");
  }
  if (given) return { shape: given.shape, data };
  const sides = shape.map((side) => (isFixed(side) ? side : 1));
  const repeats = data.length / sides.reduce((product, side) => product * side, 1);
  const open = shape.findLastIndex((side) => !isFixed(side));
  if (open < 0 ? repeats !== 1 : !Number.isInteger(repeats)) {
    throw new Error(`the model takes [${shape.join(", ")}], which ${data.length} numbers do not fill`);
  }
  return { shape: open < 0 ? sides : sides.with(open, repeats), data };
}

export function sigmoid(logit: number): number {
  return 1 / (1 + Math.exp(-logit));
}
