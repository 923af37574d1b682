import type { VideoFrame } from "../../core/kinds.ts";
import { bytesPerPixel, checkSides, newFrame } from "../../operators/media/values.ts";

import { withoutProcessHandlers } from "./emscripten.ts";

const PACKAGE = "@cornerstonejs/codec-libjpeg-turbo-8bit/wasmjs";
const FAILURES_FOR_EACH_MODULE = 16;
const END_OF_IMAGE = Buffer.of(0xff, 0xd9);

interface FrameInfo {
  readonly width: number;
  readonly height: number;
  readonly componentCount: number;
  readonly bitsPerSample: number;
  readonly isSigned: boolean;
}

/** The buffers are views of the module's memory, and hold until the next call. */
interface Codec {
  readonly JPEGEncoder: new () => {
    setQuality(quality: number): void;
    setProgressive(isProgressive: number): void;
    getDecodedBuffer(info: FrameInfo): Uint8Array;
    encode(): void;
    getEncodedBuffer(): Uint8Array;
    delete(): void;
  };
  readonly JPEGDecoder: new () => {
    getEncodedBuffer(length: number): Uint8Array;
    readHeader(): void;
    getFrameInfo(): FrameInfo;
    decode(): void;
    getDecodedBuffer(): Uint8Array;
    delete(): void;
  };
}

export interface Jpeg {
  /** `quality` is from 1 to 100. */
  encode(frame: VideoFrame, quality: number): Uint8Array;
  decode(bytes: Uint8Array): VideoFrame;
}

let loaded: Promise<Jpeg> | undefined;
let failures = 0;

/** The module leaks up to a frame with each failure, so after a few the next `loadJpeg` makes a new one. */
function succeeds(call: () => void): boolean {
  try {
    call();
    return true;
  } catch {
    if (++failures % FAILURES_FOR_EACH_MODULE === 0) loaded = undefined;
    return false;
  }
}

/**
 * The library writes into a buffer as large as its input, and past the end if the JPEG is larger, as one of noise
 * can be. It takes only that size from `bitsPerSample`, which is therefore set to cover libjpeg-turbo's worst case.
 */
function bitsThatMakeRoom(width: number, height: number, componentCount: number): number {
  const padded = (side: number): number => Math.ceil(side / 8) * 8;
  const worstBytes = 2 * padded(width) * padded(height) * componentCount + 2_048;
  const bits = 8 * Math.ceil(worstBytes / (width * height * componentCount));
  if (bits > 0xff) throw new Error(`a ${width}×${height} frame is too small to be made a JPEG`);
  return bits;
}

function encode(codec: Codec, { width, height, format, data }: VideoFrame, quality: number): Uint8Array {
  const encoder = new codec.JPEGEncoder();
  try {
    encoder.setQuality(quality);
    encoder.setProgressive(0);
    const componentCount = bytesPerPixel(format);
    const bitsPerSample = bitsThatMakeRoom(width, height, componentCount);
    encoder.getDecodedBuffer({ width, height, componentCount, bitsPerSample, isSigned: false }).set(data);
    if (!succeeds(() => encoder.encode())) throw new Error("the frame cannot be made a JPEG");
    return new Uint8Array(encoder.getEncodedBuffer());
  } finally {
    encoder.delete();
  }
}

function decode(codec: Codec, bytes: Uint8Array): VideoFrame {
  const decoder = new codec.JPEGDecoder();
  try {
    decoder.getEncodedBuffer(bytes.length).set(bytes);
    if (!succeeds(() => decoder.readHeader())) throw new Error("the picture is not a JPEG");
    const { width, height, componentCount } = decoder.getFrameInfo();
    checkSides(width, height);
    const isClean = succeeds(() => decoder.decode());
    const frame = newFrame(width, height, componentCount === 1 ? "gray8" : "rgb24");
    const pixels = decoder.getDecodedBuffer();
    // Webcams pad their JPEGs, which the library reports as a failure once it has decoded them to the last row.
    const isFinished = (): boolean =>
      Buffer.from(bytes).includes(END_OF_IMAGE, -1_024) && pixels.subarray(-width).some((level) => level > 0);
    if (pixels.length !== frame.data.length || !(isClean || isFinished()))
      throw new Error("the JPEG is damaged");
    frame.data.set(pixels);
    return frame;
  } finally {
    decoder.delete();
  }
}

function ignore(): void {}

/** libjpeg-turbo as WebAssembly, which gives the same pixels on every machine. */
export function loadJpeg(): Promise<Jpeg> {
  loaded ??= import(PACKAGE).then(async ({ default: create }): Promise<Jpeg> => {
    const codec: Codec = await withoutProcessHandlers(() => create({ print: ignore, printErr: ignore }));
    return {
      encode: (frame, quality) => encode(codec, frame, quality),
      decode: (bytes) => decode(codec, bytes),
    };
  });
  return loaded;
}
