import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { Entry } from "./entry.ts";
import { interpolate } from "./interpolate.ts";
import type { Side } from "./side.ts";

/** Matches one input against the lead alone. */
export class SoloSearch {
  readonly side: Side;
  /** The progress that makes the last `find` final. */
  needed: Micros = -Infinity;
  private found: Entry | undefined = undefined;
  /** The later neighbour, for `interpolate`. */
  private next: Entry | undefined = undefined;

  constructor(side: Side) {
    this.side = side;
  }

  get header(): Header | undefined {
    return this.found?.header;
  }

  /** Says whether the lead object can have a result as far as this input goes. */
  find(lead: Entry): boolean {
    const { key, time } = lead;
    const { pool, window, rule, isOptional } = this.side;
    this.needed = time + 1;
    switch (rule) {
      case "between":
        return true;
      case "feedback":
        this.found = pool.lastIn(key, time - window + 1, time);
        this.needed = time;
        return true;
      case "latest":
        this.found = pool.lastIn(key, time - window + 1, time + 1);
        break;
      case "interpolate":
        this.findNeighbours(key, time);
        break;
      default:
        this.found = pool.closest(lead, window);
        this.needed = time + (this.found === undefined ? window : Math.abs(this.found.time - time));
    }
    return this.found !== undefined || isOptional;
  }

  /** The member for what `find` found, whose objects now count as used. */
  take({ key, time }: Entry, previousLeadTime: Micros): unknown {
    const { side, found, next } = this;
    if (side.rule === "between") {
      const entries = side.pool.allIn(key, Math.max(previousLeadTime, time - side.window) + 1, time + 1);
      for (const entry of entries) side.use(entry);
      if (entries.length > 0) side.matches++;
      return entries.map((entry) => entry.value);
    }
    if (found === undefined) return null;
    side.matches++;
    side.use(found);
    if (next === undefined) return found.value;
    side.use(next);
    return interpolate(
      found.value,
      next.value,
      (time - found.time) / (next.time - found.time),
      side.rotations,
    );
  }

  private findNeighbours(key: string | undefined, time: Micros): void {
    const { pool, window } = this.side;
    const after = pool.firstIn(key, time, time + window);
    if (after?.time === time) {
      this.found = after;
      this.next = undefined;
      this.needed = time;
      return;
    }
    const before = pool.lastIn(key, time - window + 1, time);
    this.found = after && before;
    this.next = after;
    if (before !== undefined) this.needed = after?.time ?? time + window;
  }
}
