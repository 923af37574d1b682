import { mixHash } from "../../../core/hash.ts";
import type { AudioBlock } from "../../../core/kinds.ts";
import { type Micros, SECOND } from "../../../core/time.ts";
import { type Place, SOUND_METRES_A_SECOND } from "../audio/places.ts";
import type { Point } from "../positions/points.ts";
import { LOOP, noiseTable, STAGE_METRES } from "./scene.ts";

/** The song: a note for each beat, and a clap as it starts. */
const NOTES_HERTZ = [220, 262, 294, 330];
const BEAT_SECONDS = 0.5;
const WALL_ECHO = 0.4;
const NOISE_SAMPLES = 1 << 16;

function compose(seed: number, rate: number): Float32Array {
  return noiseTable(seed + 1, Math.round(NOTES_HERTZ.length * BEAT_SECONDS * rate)).map((breath, index) => {
    const beat = Math.floor(index / rate / BEAT_SECONDS);
    const seconds = index / rate - beat * BEAT_SECONDS;
    const angle = 2 * Math.PI * (NOTES_HERTZ[beat] as number) * seconds;
    const voice = 0.1 * Math.sin(angle) + 0.05 * Math.sin(2 * angle);
    return voice + breath * (0.05 + 0.2 * Math.exp(-seconds / 0.02));
  });
}

/** What microphones hear of the singer: each path's delay and loss, an echo from each wall, and their own noise. */
export class SoundField {
  private readonly song: Float32Array;
  private readonly noise: Float32Array;
  private readonly seed: number;
  private readonly rate: number;

  constructor(seed: number, rate: number, deviation: number) {
    this.song = compose(seed, rate);
    this.noise = noiseTable(seed + 2, NOISE_SAMPLES).map((draw) => draw * deviation);
    this.seed = seed;
    this.rate = rate;
  }

  /** The sound from `start` to `end`, with the singer at `singer`. */
  render(singer: Point, microphones: readonly Place[], start: Micros, end: Micros): AudioBlock {
    const { song, noise, rate } = this;
    const { width, depth } = STAGE_METRES;
    const [x, y] = [singer.x * width, singer.y * depth];
    const sources = [
      [x, y, 1],
      [-x, y, WALL_ECHO],
      [2 * width - x, y, WALL_ECHO],
      [x, -y, WALL_ECHO],
      [x, 2 * depth - y, WALL_ECHO],
    ] as const;
    const loopStart = Math.floor(start / LOOP) * LOOP;
    const first = Math.round(((start - loopStart) * rate) / SECOND);
    const length = Math.round(((end - loopStart) * rate) / SECOND) - first;
    const channels = microphones.map(([atX, atY, atZ = 0], channel) => {
      const from = mixHash(mixHash(this.seed, start), channel) % NOISE_SAMPLES;
      const samples = new Float32Array(length);
      for (let index = 0; index < length; index++)
        samples[index] = noise[(from + index) % NOISE_SAMPLES] as number;
      for (const [sourceX, sourceY, strength] of sources) {
        const metres = Math.hypot(sourceX - atX, sourceY - atY, atZ);
        const gain = strength / Math.max(1, metres);
        const sung = first - (metres / SOUND_METRES_A_SECOND) * rate;
        const between = sung - Math.floor(sung);
        let at = (((Math.floor(sung) % song.length) + song.length) % song.length) | 0;
        for (let index = 0; index < length; index++) {
          const before = song[at] as number;
          at = at + 1 === song.length ? 0 : at + 1;
          (samples[index] as number) += gain * (before + ((song[at] as number) - before) * between);
        }
      }
      return samples;
    });
    return { rate, channels };
  }
}
