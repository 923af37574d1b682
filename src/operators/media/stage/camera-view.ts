import { allocateBytes } from "../../../core/frames.ts";
import { mixHash } from "../../../core/hash.ts";
import type { VideoFrame } from "../../../core/kinds.ts";
import type { Micros } from "../../../core/time.ts";
import { noiseTable, type Pose, type Role, STAGE_METRES } from "./scene.ts";

const NOISE_BYTES = 1 << 16;
/** Each stretch of this many bytes takes its noise from another place in the table. */
const NOISE_STRETCH = 4_096;
const BOARD_METRES = { length: 2, width: 0.25 };
/** From a performer's centre to the farthest corner, and to the end of the glow on the floor. */
const [REACH_METRES, GLOW_METRES] = [0.52, 0.62];
/** One for each behavior, so that a change of plan paints nothing anew. */
const MOST_FLOORS = 4;

/** Metres outside the figure's edge, or inside it if negative. */
function outside(shape: Role["shape"], x: number, y: number): number {
  if (shape === "circle") return Math.sqrt(x * x + y * y) - 0.33;
  if (shape === "rectangle") return Math.max(Math.abs(x), Math.abs(y)) - 0.29;
  return Math.max(y, 0.866 * Math.abs(x) - y / 2) - 0.24;
}

/** Dark boards under a wash of blue light. */
function paintFloor(width: number, height: number): Uint8Array {
  const floor = new Uint8Array(Math.ceil((width * height * 3) / 4) * 4);
  for (let row = 0, at = 0; row < height; row++) {
    const y = (row + 0.5) / height;
    const across = (y * STAGE_METRES.depth) / BOARD_METRES.width;
    const board = Math.floor(across);
    let [plank, grain] = [-1, 0];
    for (let column = 0; column < width; column++, at += 3) {
      const x = (column + 0.5) / width;
      const along = (x * STAGE_METRES.width) / BOARD_METRES.length + ((board * 0.37) % 1);
      if (Math.floor(along) !== plank) {
        plank = Math.floor(along);
        grain = 0.9 + (mixHash(board, plank) % 16) / 100;
      }
      const seam = across - board < 0.06 || along - plank < 0.007 ? 0.78 : 1;
      const light = grain * seam * (1 - 1.1 * ((x - 0.5) * (x - 0.5) + (y - 0.5) * (y - 0.5)));
      floor[at] = (38 + 16 * x) * light;
      floor[at + 1] = 40 * light;
      floor[at + 2] = 64 * light;
    }
  }
  return floor;
}

function paintPerformer({ width, height, data }: VideoFrame, { role, x, y, turn }: Pose): void {
  const metresX = STAGE_METRES.width / width;
  const metresY = STAGE_METRES.depth / height;
  const cos = Math.cos(turn);
  const sin = Math.sin(turn);
  const { color, shape } = role;
  const left = Math.max(0, x * width - GLOW_METRES / metresX) | 0;
  const right = Math.min(width, x * width + GLOW_METRES / metresX + 1) | 0;
  const bottom = Math.min(height, y * height + GLOW_METRES / metresY + 1) | 0;
  for (let row = Math.max(0, y * height - GLOW_METRES / metresY) | 0; row < bottom; row++) {
    const dy = (row + 0.5 - y * height) * metresY;
    for (let column = left, at = ((row * width + left) * 3) | 0; column < right; column++, at += 3) {
      const dx = (column + 0.5 - x * width) * metresX;
      const away = Math.sqrt(dx * dx + dy * dy);
      if (away >= GLOW_METRES) continue;
      const edge = away > REACH_METRES ? 1 : outside(shape, dx * cos + dy * sin, dy * cos - dx * sin);
      const cover = Math.max(0.3 * (1 - away / GLOW_METRES), Math.min(1, 0.5 - edge / metresX));
      const lit = (1 - 0.25 * away) * cover;
      data[at] = (data[at] as number) * (1 - cover) + color[0] * lit;
      data[at + 1] = (data[at + 1] as number) * (1 - cover) + color[1] * lit;
      data[at + 2] = (data[at + 2] as number) * (1 - cover) + color[2] * lit;
    }
  }
}

/** Adds noise, raised by 128, to each byte of each word at once, stopping at 0 and 255. */
function addNoise(words: Int32Array, start: number, end: number, noise: Int32Array, shift: number): void {
  for (let at = start | 0, from = (start + shift) | 0, last = end | 0; at < last; at++, from++) {
    const pixels = words[at] as number;
    const grain = noise[from] as number;
    const low = ((pixels & 0x7f7f7f7f) + (grain & 0x7f7f7f7f)) | 0;
    // With all three top bits set the byte has passed 255, and with none it has fallen below 0.
    const over = (pixels & grain & low & 0x80808080) >>> 7;
    const under = (~(pixels | grain | low) & 0x80808080) >>> 7;
    words[at] = ((low ^ (~(pixels ^ grain) & 0x80808080)) | Math.imul(over, 255)) & ~Math.imul(under, 255);
  }
}

/** What a camera straight above the stage sees. */
export class CameraView {
  private readonly floors = new Map<string, Uint8Array>();
  private readonly noise: Int32Array;
  private readonly seed: number;

  /** `deviation` is the noise, in levels of 255. */
  constructor(seed: number, deviation: number) {
    const levels = Uint8ClampedArray.from(noiseTable(seed, NOISE_BYTES), (draw) => 128 + draw * deviation);
    this.noise = new Int32Array(levels.buffer);
    this.seed = seed;
  }

  render(poses: readonly Pose[], time: Micros, width: number, height: number): VideoFrame {
    const floor = this.floorOf(width, height);
    // The floor is padded to whole words, and so is the frame until it leaves.
    const data = allocateBytes(floor.length);
    data.set(floor);
    const frame: VideoFrame = { width, height, format: "rgb24", data: data.subarray(0, width * height * 3) };
    for (const pose of poses) paintPerformer(frame, pose);

    const words = new Int32Array(data.buffer, data.byteOffset, data.length / 4);
    const [stretch, draw] = [NOISE_STRETCH / 4, mixHash(this.seed, time)];
    for (let start = 0; start < words.length; start += stretch) {
      const from = mixHash(draw, start) % (this.noise.length - stretch);
      addNoise(words, start, Math.min(words.length, start + stretch), this.noise, (from - start) | 0);
    }
    return frame;
  }

  private floorOf(width: number, height: number): Uint8Array {
    const size = `${width}x${height}`;
    let floor = this.floors.get(size);
    if (!floor) {
      if (this.floors.size >= MOST_FLOORS) this.floors.clear();
      floor = paintFloor(width, height);
      this.floors.set(size, floor);
    }
    return floor;
  }
}
