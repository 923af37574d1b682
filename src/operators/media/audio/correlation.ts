import FFT from "fft.js";

/** The share of a block at each end that fades, so that the cut does not look like a sound with no delay. */
const FADE = 0.05;

/** Generalized cross-correlation with the phase transform (GCC-PHAT), for blocks of one size. */
export class Correlator {
  readonly size: number;
  private readonly fft: FFT;
  private readonly samples: Float64Array;
  private readonly product: Float64Array;
  private readonly inverse: Float64Array;
  private readonly spectra: Float64Array[] = [];

  /** `size` is a power of two, no less than a block and the longest lag together. */
  constructor(size: number) {
    this.size = size;
    this.fft = new FFT(size);
    this.samples = new Float64Array(size);
    this.product = new Float64Array(2 * size);
    this.inverse = new Float64Array(2 * size);
  }

  /** Keeps the phases of a channel's spectrum, and throws away how loud each frequency is. */
  load(channel: number, block: Float32Array): void {
    const { samples, size } = this;
    samples.fill(0).set(block);
    const fade = Math.floor(block.length * FADE);
    for (let index = 0; index < fade; index++) {
      (samples[index] as number) *= index / fade;
      (samples[block.length - 1 - index] as number) *= index / fade;
    }
    this.spectra[channel] ??= new Float64Array(2 * size);
    const spectrum = this.spectra[channel];
    this.fft.realTransform(spectrum, samples);
    for (let at = 0; at <= size; at += 2) {
      const real = spectrum[at] as number;
      const imaginary = spectrum[at + 1] as number;
      const magnitude = Math.sqrt(real * real + imaginary * imaginary) + 1e-12;
      spectrum[at] = real / magnitude;
      spectrum[at + 1] = imaginary / magnitude;
    }
  }

  /** Fills `curve`, whose middle is no lag, with how well `first` matches `second` heard that much later. */
  correlate(first: number, second: number, curve: Float32Array): void {
    const { product, inverse, size } = this;
    const [a, b] = [this.spectra[first] as Float64Array, this.spectra[second] as Float64Array];
    for (let at = 0; at <= size; at += 2) {
      const aReal = a[at] as number;
      const aImaginary = a[at + 1] as number;
      product[at] = aReal * (b[at] as number) + aImaginary * (b[at + 1] as number);
      product[at + 1] = aImaginary * (b[at] as number) - aReal * (b[at + 1] as number);
    }
    this.fft.completeSpectrum(product);
    this.fft.inverseTransform(inverse, product);
    const middle = curve.length >> 1;
    for (let index = 0; index < curve.length; index++) {
      curve[index] = inverse[2 * ((index - middle) & (size - 1))] as number;
    }
  }
}
