import type { Micros } from "../core/time.ts";
import type { Entry } from "./entry.ts";

const LEAST_WORTH_SWEEPING = 256;

/** For `between`: the time of each key's last lead object, for as long as it bounds a list. */
export class PreviousLeads {
  readonly times = new Map<string | undefined, Micros>();
  private readonly window: Micros;
  private readonly mostKeys: number;
  private sweepAtSize = LEAST_WORTH_SWEEPING;

  constructor(window: Micros, mostKeys: number) {
    this.window = window;
    this.mostKeys = mostKeys;
  }

  timeBefore({ key }: Entry): Micros {
    return this.times.get(key) ?? -Infinity;
  }

  note(lead: Entry): void {
    if (lead.time > this.timeBefore(lead)) this.times.set(lead.key, lead.time);
  }

  /** Lets go of what could not matter to a lead object at or after `time`, and of the oldest keys past the bound. */
  forgetBefore(time: Micros): void {
    const { times, mostKeys } = this;
    if (times.size < this.sweepAtSize) return;
    let limit = time - this.window;
    if (times.size > mostKeys)
      limit = Math.max(
        limit,
        Float64Array.from(times.values())
          .sort()
          .at(-mostKeys - 1) as Micros,
      );
    for (const [key, leadTime] of times) if (leadTime <= limit) times.delete(key);
    this.sweepAtSize = 2 * times.size + LEAST_WORTH_SWEEPING;
  }
}
