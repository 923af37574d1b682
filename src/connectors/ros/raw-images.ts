import type { VideoFrame } from "../../core/kinds.ts";
import { checkSides, newFrame } from "../../operators/media/values.ts";

/** A depth picture is white at this many metres. */
const FARTHEST_METRES = 10;

/** As `sensor_msgs/Image`. */
export interface RawImage {
  readonly width: number;
  readonly height: number;
  readonly encoding: string;
  readonly is_bigendian?: number | boolean;
  readonly step: number;
  readonly data: Uint8Array;
}

/** `samples` has each pixel's own number, where eight bits cannot hold it. */
export type Picture = VideoFrame & { readonly samples?: Uint16Array | Float32Array };

interface Layout {
  readonly bytesPerPixel: number;
  convert(image: RawImage): Picture;
}

/** `order` gives the channel of red, green and blue, or of gray. Of 16 bits the high eight are kept. */
function interleaved(channels: number, order: readonly number[], bytes = 1): Layout {
  const bytesPerPixel = channels * bytes;
  const isPlain = bytesPerPixel === order.length && order[0] === 0;
  return {
    bytesPerPixel,
    convert({ width, height, step, data, is_bigendian }): Picture {
      const frame = newFrame(width, height, order.length === 1 ? "gray8" : "rgb24");
      const [pixels, depth] = [frame.data, order.length];
      for (let row = 0; row < height; row++) {
        const [start, rowStart] = [row * step, row * width * depth];
        if (isPlain) pixels.set(data.subarray(start, start + width * depth), rowStart);
        for (let channel = 0; !isPlain && channel < depth; channel++) {
          let from = start + (order[channel] as number) * bytes + (is_bigendian ? 0 : bytes - 1);
          for (let at = rowStart + channel; at < rowStart + width * depth; at += depth, from += bytesPerPixel)
            pixels[at] = data[from] as number;
        }
      }
      return frame;
    },
  };
}

/** `white` is the sample that is shown as white. */
export function pictureOfSamples(
  width: number,
  height: number,
  samples: Uint16Array | Float32Array,
  white: number,
): Picture {
  const frame = newFrame(width, height, "gray8");
  for (let at = 0; at < samples.length; at++)
    frame.data[at] = Math.max(0, Math.min(255, ((samples[at] as number) * 256) / white));
  return { ...frame, samples };
}

export const WHITE = { light: 65_536, millimetres: 1_000 * FARTHEST_METRES, metres: FARTHEST_METRES };

function sampled(Samples: typeof Uint16Array | typeof Float32Array, white: number): Layout {
  const bytesPerPixel = Samples.BYTES_PER_ELEMENT;
  return {
    bytesPerPixel,
    convert({ width, height, step, data, is_bigendian }): Picture {
      const samples = new Samples(width * height);
      const bytes = Buffer.from(samples.buffer);
      const length = width * bytesPerPixel;
      for (let row = 0; row < height; row++)
        bytes.set(data.subarray(row * step, row * step + length), row * length);
      if (is_bigendian) bytes[bytesPerPixel === 2 ? "swap16" : "swap32"]();
      return pictureOfSamples(width, height, samples, white);
    },
  };
}

/** BT.601 with studio range, as OpenCV converts it. Two pixels share four bytes, in which these are the places. */
function yuv422(luma: number, blue: number, red: number): Layout {
  return {
    bytesPerPixel: 2,
    convert({ width, height, step, data }): Picture {
      const frame = newFrame(width, height, "rgb24");
      const pixels = new Uint8ClampedArray(frame.data.buffer, frame.data.byteOffset, frame.data.length);
      for (let row = 0, at = 0; row < height; row++) {
        for (let column = 0; column < width; column++, at += 3) {
          const pair = row * step + (column >> 1) * 4;
          const y = 1.164 * Math.max(0, (data[row * step + column * 2 + luma] as number) - 16);
          const u = (data[pair + blue] ?? 128) - 128;
          const v = (data[pair + red] ?? 128) - 128;
          pixels[at] = y + 1.596 * v;
          pixels[at + 1] = y - 0.813 * v - 0.391 * u;
          pixels[at + 2] = y + 2.018 * u;
        }
      }
      return frame;
    },
  };
}

/** Each pixel takes its colours from the two by two that start at it. `pattern` is the picture's first four. */
function bayer(pattern: string, bytes: number): Layout {
  const colors = [...pattern].map((letter) => "rgb".indexOf(letter));
  return {
    bytesPerPixel: bytes,
    convert({ width, height, step, data, is_bigendian }): Picture {
      const frame = newFrame(width, height, "rgb24");
      const pixels = frame.data;
      const high = is_bigendian ? 0 : bytes - 1;
      for (let row = 0, at = 0; row < height; row++) {
        const top = Math.max(0, Math.min(row, height - 2));
        for (let column = 0; column < width; column++, at += 3) {
          const left = Math.max(0, Math.min(column, width - 2));
          let green = 0;
          for (let corner = 0; corner < 4; corner++) {
            const y = top + (corner >> 1);
            const x = left + (corner & 1);
            const color = colors[(y & 1) * 2 + (x & 1)] as number;
            const level = data[y * step + x * bytes + high] ?? 0;
            if (color === 1) green += level;
            else pixels[at + color] = level;
          }
          pixels[at + 1] = green >> 1;
        }
      }
      return frame;
    },
  };
}

const [RGB, BGR] = [
  [0, 1, 2],
  [2, 1, 0],
];

const LAYOUTS: ReadonlyMap<string, Layout> = new Map([
  ...[1, 2].flatMap((bytes): [string, Layout][] => [
    [`rgb${8 * bytes}`, interleaved(3, RGB, bytes)],
    [`bgr${8 * bytes}`, interleaved(3, BGR, bytes)],
    [`rgba${8 * bytes}`, interleaved(4, RGB, bytes)],
    [`bgra${8 * bytes}`, interleaved(4, BGR, bytes)],
    ...["rggb", "bggr", "gbrg", "grbg"].map((pattern): [string, Layout] => [
      `bayer_${pattern}${8 * bytes}`,
      bayer(pattern, bytes),
    ]),
  ]),
  ["mono8", interleaved(1, [0])],
  ["8uc1", interleaved(1, [0])],
  ["8uc3", interleaved(3, BGR)],
  ["8uc4", interleaved(4, BGR)],
  ["mono16", sampled(Uint16Array, WHITE.light)],
  ["16uc1", sampled(Uint16Array, WHITE.millimetres)],
  ["32fc1", sampled(Float32Array, WHITE.metres)],
  ["yuv422", yuv422(1, 0, 2)],
  ["uyvy", yuv422(1, 0, 2)],
  ["yuv422_yuy2", yuv422(0, 1, 3)],
  ["yuyv", yuv422(0, 1, 3)],
]);

export function pictureOfRaw(image: RawImage): Picture {
  const { width, height, encoding, data } = image;
  const layout = LAYOUTS.get(encoding.toLowerCase());
  if (!layout) {
    throw new Error(
      `its encoding, ${JSON.stringify(encoding)}, is not known; set frames: false to get its bytes`,
    );
  }
  checkSides(width, height);
  const rowBytes = width * layout.bytesPerPixel;
  // Some drivers leave the step at 0, or give it in pixels.
  const step = data.length === rowBytes * height ? rowBytes : image.step;
  if (!Number.isInteger(step) || step < rowBytes || data.length < step * (height - 1) + rowBytes)
    throw new Error(`${data.length} bytes do not make a ${width}×${height} ${encoding} image`);
  return layout.convert({ ...image, step });
}
