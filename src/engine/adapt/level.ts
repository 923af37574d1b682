import { type Micros, SECOND } from "../../core/time.ts";

const MOST_SAMPLES = 32;
const LEAST_SAMPLES = 4;
const SPAN = 1.5 * SECOND;
/** So many samples in a row, each so many times the level, are a step and not noise. */
const RISES = [
  { samples: 2, factor: 2.2 },
  { samples: 4, factor: 1.5 },
];
const FALL = { samples: 6, factor: 0.6 };
const EVEN_SPREAD = 1.35;

/** What a noisy cost is now. It ignores one stray sample, and follows a step within a few. */
export class Level {
  /** Absent until there are two samples. */
  value: number | undefined;
  private samples: number[] = [];
  private times: Micros[] = [];
  /** The level before the samples that may turn out to be a step. */
  private settled: number | undefined;

  get count(): number {
    return this.samples.length;
  }

  /** Whether the latest samples are alike, as those of a stall or of a warm-up are not. */
  get isEven(): boolean {
    const latest = this.samples.slice(-3);
    return Math.max(...latest) <= EVEN_SPREAD * Math.min(...latest);
  }

  /** The middle of the last three samples. */
  get latest(): number {
    const sorted = this.samples.slice(-3).sort((a, b) => a - b);
    return sorted[(sorted.length - 1) >> 1] ?? 0;
  }

  /** Says whether the sample completed a step. */
  add(sample: number, now: Micros): boolean {
    const { samples, times } = this;
    samples.push(sample);
    times.push(now);
    const step = this.lengthOfStep();
    while (
      samples.length > (step ?? MOST_SAMPLES) ||
      (samples.length > LEAST_SAMPLES && now - (times[0] as Micros) > SPAN)
    ) {
      samples.shift();
      times.shift();
    }
    if (samples.length < 2) return false;
    let [sum, largest] = [0, 0];
    for (const each of samples) {
      sum += each;
      largest = Math.max(largest, each);
    }
    this.value = (sum - largest) / (samples.length - 1);
    const usual = this.settled ?? sample;
    if (step || (sample <= 1.5 * usual && sample >= FALL.factor * usual)) this.settled = this.value;
    return step !== undefined;
  }

  private lengthOfStep(): number | undefined {
    const { settled } = this;
    if (settled === undefined) return undefined;
    for (const { samples, factor } of RISES)
      if (this.endsWith(samples, factor * settled, Infinity)) return samples;
    return this.endsWith(FALL.samples, -Infinity, FALL.factor * settled) ? FALL.samples : undefined;
  }

  private endsWith(count: number, above: number, below: number): boolean {
    for (let back = 1; back <= count; back++) {
      const sample = this.samples[this.samples.length - back];
      if (sample === undefined || sample <= above || sample >= below) return false;
    }
    return true;
  }
}

const SCATTER = { leastSamples: 48, mostSamples: 128, largest: 0.6 };
/** A normal distribution's standard deviation over its mean deviation. */
const DEVIATION_RATIO = 1.25;

/** How much a cost varies of itself, as a share of its level. Stalls are clipped, and troubled spells forgotten. */
export class Scatter {
  least: number | undefined;
  private mean = 0;
  private count = 0;

  add(shareOfLevel: number): void {
    this.count = Math.min(this.count + 1, SCATTER.mostSamples);
    this.mean += (Math.min(SCATTER.largest, Math.abs(shareOfLevel - 1)) - this.mean) / this.count;
    if (this.count < SCATTER.leastSamples) return;
    const earlier = this.count < SCATTER.mostSamples ? Infinity : (this.least ?? Infinity);
    this.least = Math.min(earlier, DEVIATION_RATIO * this.mean);
  }
}
