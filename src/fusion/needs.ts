import type { Micros } from "../core/time.ts";
import type { Side } from "./side.ts";

/** Which inputs a lead object still waits for. */
export type Patience = "all" | "required" | "none";

/** Collects the progress that one attempt to settle a lead object found missing. */
export class Needs {
  /** By input, the least progress that is missing, or Infinity. */
  readonly missing: Float64Array;
  isBlocked = false;
  /** Some progress was missing and not waited for. */
  isCutShort = false;
  private patience: Patience = "all";

  constructor(inputCount: number) {
    this.missing = new Float64Array(inputCount).fill(Infinity);
  }

  begin(patience: Patience): void {
    if (this.isBlocked) this.missing.fill(Infinity);
    this.isBlocked = false;
    this.isCutShort = false;
    this.patience = patience;
  }

  /** Says whether to go on: `side` has reached `time`, or is not waited for, or has reached `atMost`. */
  require(side: Side, time: Micros, atMost: Micros = Infinity): boolean {
    return side.progress >= time || this.doWithout(side, time, atMost);
  }

  private doWithout(side: Side, time: Micros, atMost: Micros): boolean {
    const { patience } = this;
    const isExcused = patience === "none" || side.isAway || (patience === "required" && side.isOptional);
    if (isExcused || side.progress >= atMost) {
      this.isCutShort = true;
      return true;
    }
    this.missing[side.index] = Math.min(this.missing[side.index] as number, time, atMost);
    this.isBlocked = true;
    return false;
  }
}
