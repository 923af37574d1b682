import FFT from "fft.js";
import type { AudioBlock } from "../../../core/kinds.ts";

const WINDOW_SECONDS = 0.016;
/** How long the level that a new sound must rise above takes to follow the sound. */
const SETTLING_SECONDS = 0.05;
/** The power under which a band counts as silent: 60 dB below full scale. */
const SILENT_POWER = 1e-6;
/** Where each band ends, as a share of all frequencies. Narrower bands would flicker with noise. */
const BAND_ENDS = [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1];

export type OnsetMethod = "spectrum" | "energy";

/** Measures how sharply one stream of sound rises, in windows that overlap by half and span blocks. */
export class OnsetDetector {
  readonly rate: number;
  private readonly fft: FFT;
  private readonly window: Float64Array;
  private readonly taper: Float64Array;
  private readonly tapered: Float64Array;
  private readonly spectrum: Float64Array;
  /** The usual power in each band, and then in all. Not a number where it is yet to be learnt. */
  private readonly usual = new Float64Array(BAND_ENDS.length + 1).fill(Number.NaN);
  private filled = 0;

  constructor(rate: number) {
    const size = 1 << Math.max(5, Math.min(14, Math.round(Math.log2(rate * WINDOW_SECONDS))));
    this.rate = rate;
    this.fft = new FFT(size);
    this.window = new Float64Array(size);
    this.taper = this.window.map((_, index) => 1 - Math.cos((2 * Math.PI * index) / size));
    this.tapered = new Float64Array(size);
    this.spectrum = new Float64Array(2 * size);
  }

  /** Calls back for each window that the block completes: its rise in decibels, and its middle within the block. */
  hear(
    { channels }: AudioBlock,
    method: OnsetMethod,
    onRise: (decibels: number, seconds: number) => void,
  ): void {
    const { window } = this;
    const half = window.length / 2;
    for (let index = 0; index < (channels[0] as Float32Array).length; index++) {
      let sum = 0;
      for (const samples of channels) sum += samples[index] as number;
      window[this.filled++] = sum / channels.length || 0;
      if (this.filled < window.length) continue;
      onRise(method === "spectrum" ? this.spectralRise() : this.energyRise(), (index + 1 - half) / this.rate);
      window.copyWithin(0, half);
      this.filled = half;
    }
  }

  private energyRise(): number {
    let squares = 0;
    for (const sample of this.window) squares += sample * sample;
    this.usual.fill(Number.NaN, 0, BAND_ENDS.length);
    return this.riseIn(BAND_ENDS.length, squares / this.window.length);
  }

  /** The mean over the bands, so that a clap is heard through a loud, low note. */
  private spectralRise(): number {
    const { window, taper, tapered, spectrum } = this;
    const size = window.length;
    for (let index = 0; index < size; index++)
      tapered[index] = (window[index] as number) * (taper[index] as number);
    this.fft.realTransform(spectrum, tapered);
    let [rise, at] = [0, 2];
    BAND_ENDS.forEach((end, band) => {
      let power = 0;
      for (; at < end * size; at++) power += (spectrum[at] as number) * (spectrum[at] as number);
      rise += this.riseIn(band, power / (size * size));
    });
    this.usual[BAND_ENDS.length] = Number.NaN;
    return rise / BAND_ENDS.length;
  }

  private riseIn(band: number, power: number): number {
    const usual = Number.isNaN(this.usual[band]) ? power : (this.usual[band] as number);
    const share = Math.min(1, this.window.length / 2 / this.rate / SETTLING_SECONDS);
    this.usual[band] = usual + (power - usual) * share;
    return Math.max(0, 10 * Math.log10((power + SILENT_POWER) / (usual + SILENT_POWER)));
  }
}
