import type { AudioBlock } from "../../../core/kinds.ts";
import { Correlator } from "./correlation.ts";
import { type Place, SOUND_METRES_A_SECOND } from "./places.ts";

/** Of a longer block, only the end is used. */
const MOST_SAMPLES = 8_192;
/** The search starts with this many cells along the area's longer side, and splits the best few in each round. */
const [FIRST_CELLS, BEAM] = [12, 8];

interface Spot {
  readonly x: number;
  readonly y: number;
  readonly z: number;
}

interface Pair {
  readonly first: number;
  readonly second: number;
  readonly metres: number;
  /** The correlation at each lag, with no lag in the middle. */
  curve: Float32Array;
}

export interface Bearing {
  readonly angle: number;
  readonly confidence: number;
}

interface Cell {
  readonly x: number;
  readonly y: number;
  readonly score: number;
}

function between({ x, y, z }: Spot, toX: number, toY: number, toZ: number): number {
  return Math.sqrt((x - toX) * (x - toX) + (y - toY) * (y - toY) + (z - toZ) * (z - toZ));
}

/** The curve at a lag between samples, by a cubic through its four neighbours. */
function interpolate(curve: Float32Array, lag: number): number {
  const at = Math.floor(lag) + (curve.length >> 1);
  const t = lag - Math.floor(lag);
  const [a, b, c, d] = [curve[at - 1] ?? 0, curve[at] ?? 0, curve[at + 1] ?? 0, curve[at + 2] ?? 0];
  return b + 0.5 * t * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

/** Finds where the correlations of many pairs of microphones agree: their steered response. */
export class Localizer {
  private readonly spots: readonly Spot[];
  /** Closest first, since close microphones hear the most alike. */
  private readonly allPairs: Pair[];
  private readonly centre: readonly [number, number];
  private pairs: Pair[] = [];
  private correlator: Correlator | undefined;
  private samplesAMetre = 0;

  constructor(places: readonly Place[]) {
    this.spots = places.map(([x, y, z = 0]) => ({ x, y, z }));
    this.allPairs = this.spots
      .flatMap(({ x, y, z }, second) =>
        this.spots.slice(0, second).map((spot, first) => ({
          first,
          second,
          metres: between(spot, x, y, z),
          curve: new Float32Array(0),
        })),
      )
      .sort((a, b) => a.metres - b.metres);
    const mean = (axis: 0 | 1): number => places.reduce((sum, place) => sum + place[axis], 0) / places.length;
    this.centre = [mean(0), mean(1)];
  }

  /** Correlates `share` of the pairs, and no fewer than the three that fix a position. */
  hear({ rate, channels }: AudioBlock, share: number): void {
    this.samplesAMetre = rate / SOUND_METRES_A_SECOND;
    this.pairs = this.allPairs.slice(0, Math.max(3, Math.round(share * this.allPairs.length)));
    const length = Math.min(MOST_SAMPLES, (channels[0] as Float32Array).length);
    const reachOf = ({ metres }: Pair): number =>
      Math.min(length, Math.ceil(metres * this.samplesAMetre) + 2);
    const size = 1 << (32 - Math.clz32(length + reachOf(this.pairs.at(-1) as Pair)));
    if (this.correlator?.size !== size) this.correlator = new Correlator(size);
    for (const channel of new Set(this.pairs.flatMap(({ first, second }) => [first, second]))) {
      this.correlator.load(channel, (channels[channel] as Float32Array).subarray(-length));
    }
    for (const pair of this.pairs) {
      const lags = 2 * reachOf(pair) + 1;
      if (pair.curve.length !== lags) pair.curve = new Float32Array(lags);
      this.correlator.correlate(pair.first, pair.second, pair.curve);
    }
  }

  /** The direction of a distant sound. Of two that a line of microphones cannot tell apart, the lesser angle. */
  bearing(stepDegrees: number): Bearing {
    let best = { angle: 0, confidence: -Infinity };
    for (let angle = 0; angle < 360; angle += stepDegrees) {
      const [towardX, towardY] = [Math.cos((angle * Math.PI) / 180), Math.sin((angle * Math.PI) / 180)];
      let sum = 0;
      for (const { first, second, curve } of this.pairs) {
        const [a, b] = [this.spots[first] as Spot, this.spots[second] as Spot];
        sum += interpolate(curve, ((b.x - a.x) * towardX + (b.y - a.y) * towardY) * this.samplesAMetre);
      }
      const confidence = sum / this.pairs.length;
      if (confidence > best.confidence + 1e-9) best = { angle, confidence };
    }
    return { angle: best.angle, confidence: Math.max(0, Math.min(1, best.confidence)) };
  }

  /** The place in an area, as fractions of it, to within a cell of `finestMetres`. */
  locate(width: number, depth: number, finestMetres: number): Bearing & { x: number; y: number } {
    let side = Math.max(width, depth) / FIRST_CELLS;
    let cells: Cell[] = [];
    for (let y = 0; y < depth; y += side) {
      for (let x = 0; x < width; x += side) cells.push(this.cellAt(x + side / 2, y + side / 2, side));
    }
    const byScore = (a: Cell, b: Cell): number => b.score - a.score;
    while (side > finestMetres) {
      side /= 2;
      const parents = cells.sort(byScore).slice(0, BEAM);
      cells = [];
      for (const { x, y } of parents) {
        for (let corner = 0; corner < 4; corner++) {
          cells.push(this.cellAt(x + ((corner & 1) - 0.5) * side, y + ((corner >> 1) - 0.5) * side, side));
        }
      }
    }
    const { x, y, score } = cells.sort(byScore)[0] as Cell;
    const angle = (Math.atan2(y - this.centre[1], x - this.centre[0]) * 180) / Math.PI;
    return {
      x: Math.min(1, x / width),
      y: Math.min(1, y / depth),
      angle: (angle + 360) % 360,
      confidence: Math.min(1, score / this.pairs.length),
    };
  }

  /** Scores a cell by each pair's best lag within it, because a peak is far narrower than a large cell. */
  private cellAt(x: number, y: number, side: number): Cell {
    let score = 0;
    for (const { first, second, curve } of this.pairs) {
      const a = this.spots[first] as Spot;
      const b = this.spots[second] as Spot;
      const toA = between(a, x, y, 0) + 1e-9;
      const toB = between(b, x, y, 0) + 1e-9;
      const slope = Math.abs((x - a.x) / toA - (x - b.x) / toB) + Math.abs((y - a.y) / toA - (y - b.y) / toB);
      const lag = (toA - toB) * this.samplesAMetre + (curve.length >> 1);
      const spread = (slope + 0.2) * (side / 2) * this.samplesAMetre;
      const last = Math.min(curve.length - 1, (lag + spread + 0.5) | 0);
      let peak = 0;
      for (let at = Math.max(0, (lag - spread + 0.5) | 0); at <= last; at++) {
        if ((curve[at] as number) > peak) peak = curve[at] as number;
      }
      score += peak;
    }
    return { x, y, score };
  }
}
