import type { AudioBlock } from "../../../core/kinds.ts";
import { defineOperator } from "../../../core/operator.ts";
import { ownMember } from "../../../core/value-path.ts";
import { BLOCK_BYTES, measured } from "../measured.ts";
import { checkedBlock } from "../values.ts";

/** Silence has no level in decibels, and JSON has no infinity. */
const SILENCE_DECIBELS = -120;

export function decibels(amplitude: number): number {
  return Math.max(SILENCE_DECIBELS, 20 * Math.log10(amplitude));
}

/** Over all channels, from one sample in `step`. */
export function loudnessOf({ channels }: AudioBlock, step: number): { rms: number; peak: number } {
  let [squares, count, peak] = [0, 0, 0];
  for (const samples of channels) {
    for (let index = 0; index < samples.length; index += step) {
      const size = Math.abs(samples[index] as number);
      squares += size * size;
      if (size > peak) peak = size;
      count++;
    }
  }
  return { rms: Math.sqrt(squares / Math.max(1, count)), peak };
}

export const audioLevel = defineOperator({
  name: "audio-level",
  summary: "Measures how loud each block of sound is.",
  description:
    "Emits `{ rms, peak, db }` over all channels, where full scale is 1. `db` is `rms` in decibels from full " +
    `scale, and no less than ${SILENCE_DECIBELS}.`,
  example: {},
  params: {
    step: {
      type: "number",
      integer: true,
      min: 1,
      max: 1_024,
      default: 1,
      adjustable: true,
      summary: "Looks at one sample in this many.",
    },
  },
  input: "audio",
  output: "record",
  stateless: true,
  rules: () => ({ size: 48 }),
  behaviors: {
    fine: measured({ step: 1 }, 1, 0.01, BLOCK_BYTES),
    coarse: measured({ step: 7 }, 0.98, 0.002, BLOCK_BYTES),
  },
  compare(best, other): number {
    const [a, b] = [Number(ownMember(best, "rms")), Number(ownMember(other, "rms"))];
    return a === b ? 1 : Math.min(a, b) / Math.max(a, b) || 0;
  },
  process(value, { params }): unknown {
    const { rms, peak } = loudnessOf(checkedBlock(value), params.step);
    return { rms, peak, db: decibels(rms) };
  },
});
