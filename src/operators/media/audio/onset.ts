import { defineOperator } from "../../../core/operator.ts";
import { type Micros, SECOND } from "../../../core/time.ts";
import { ownMember } from "../../../core/value-path.ts";
import { BLOCK_BYTES, measured } from "../measured.ts";
import { PerKey } from "../per-key.ts";
import { checkedBlock } from "../values.ts";
import type { OnsetDetector } from "./onset-detector.ts";

/** Two onsets this far apart are not the same one. */
const UNRELATED_MS = 50;

export const onset = defineOperator({
  name: "onset",
  summary: "Reports the start of each new sound, such as a clap or a drum beat.",
  description:
    "Emits `{ strength, offsetMs }` for each onset, and nothing otherwise. `strength` is the rise in decibels, " +
    "and `offsetMs` is how long after its block's first sample it came.",
  example: { rise: 5, gap: "100ms" },
  params: {
    rise: {
      type: "number",
      min: 0.1,
      default: 5,
      adjustable: true,
      summary: "How many decibels the sound must rise above its recent level.",
    },
    gap: { type: "duration", default: "100ms", adjustable: true, summary: "The least time between onsets." },
    method: {
      type: "choice",
      choices: ["spectrum", "energy"],
      default: "spectrum",
      adjustable: true,
      summary: "Follow each octave, or only the whole loudness.",
    },
  },
  input: "audio",
  output: "record",
  rules: () => ({ size: 32 }),
  behaviors: {
    spectrum: measured({ method: "spectrum" }, 1, 0.027, BLOCK_BYTES),
    energy: measured({ method: "energy" }, 0.39, 0.018, BLOCK_BYTES),
  },
  compare(best, other): number {
    const apart = Math.abs(Number(ownMember(best, "offsetMs")) - Number(ownMember(other, "offsetMs")));
    return best === other ? 1 : Math.max(0, 1 - apart / UNRELATED_MS) || 0;
  },
  async open() {
    const { OnsetDetector } = await import("./onset-detector.ts");
    return { create: (rate: number) => new OnsetDetector(rate), detectors: new PerKey<OnsetDetector>() };
  },
  process(value, context): void {
    const block = checkedBlock(value);
    const { params, time, key, resource } = context;
    const state = context.state as { lastAt?: Micros };
    const detector = resource.detectors.get(
      key,
      ({ rate }) => rate === block.rate,
      () => resource.create(block.rate),
    );
    detector.hear(block, params.method, (strength, seconds) => {
      const at = time + Math.round(seconds * SECOND);
      if (strength < params.rise || Math.abs(at - (state.lastAt ?? -Infinity)) < params.gap) return;
      state.lastAt = at;
      context.emit({ strength, offsetMs: seconds * 1_000 });
    });
  },
});
