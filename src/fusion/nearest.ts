import type { Micros } from "../core/time.ts";
import { Combination } from "./combination.ts";
import type { Entry } from "./entry.ts";
import type { Needs } from "./needs.ts";
import type { Side } from "./side.ts";

/**
 * Finds a lead object's valid combination of least distance.
 *
 * Within one key, only two objects of each input matter: the closest before the lead and the closest from it
 * on. Any other is further from the lead, and no closer to fitting the window. Once a combination's earliest
 * time is fixed, each input chooses between its two alone, so n inputs cost n² steps whatever the window holds.
 */
export class NearestSearch {
  readonly best: Combination;
  private readonly sides: readonly Side[];
  private readonly window: Micros;
  private readonly trial: Combination;
  private readonly before: (Entry | undefined)[];
  private readonly after: (Entry | undefined)[];
  /** By joint input, the gap to its closest object, or Infinity. */
  private readonly gaps: Float64Array;
  /** By joint input, a time from which no new object could be better than one that is held. */
  private readonly ceilings: Float64Array;
  private fixedPlace = -1;
  private fixed: Entry | undefined = undefined;

  constructor(sides: readonly Side[], leadPlace: number, window: Micros) {
    this.sides = sides;
    this.window = window;
    this.best = new Combination(leadPlace);
    this.trial = new Combination(leadPlace);
    this.before = sides.map(() => undefined);
    this.after = sides.map(() => undefined);
    this.gaps = new Float64Array(sides.length);
    this.ceilings = new Float64Array(sides.length);
  }

  /** Fills `best`, and says whether there is one. It may still be beaten: see `isFinal`. */
  find(lead: Entry): boolean {
    const { best, sides, window } = this;
    if (sides.length > 1) return this.findWith(lead, -1, undefined);
    const closest = (sides[0] as Side).pool.closest(lead, window);
    best.lead = lead;
    best.distance = closest === undefined ? Infinity : Math.abs(closest.time - lead.time);
    if (closest !== undefined) best.members[0] = closest;
    return closest !== undefined;
  }

  /** As `find`, among the combinations that have `fixed` for the joint input at `fixedPlace`. */
  findWith(lead: Entry, fixedPlace: number, fixed: Entry | undefined): boolean {
    const { best, sides, gaps, ceilings, window } = this;
    const { time } = lead;
    const key = lead.key ?? fixed?.key;
    this.fixedPlace = fixedPlace;
    this.fixed = fixed;
    best.lead = this.trial.lead = lead;
    best.distance = Infinity;
    this.searchKey(time, key);
    for (let place = 0; place < sides.length; place++) {
      const after = this.after[place]?.time ?? Infinity;
      gaps[place] = Math.min(time - (this.before[place]?.time ?? -Infinity), after - time);
      ceilings[place] = Math.min(after, time + window);
    }
    if (key === undefined && best.distance < Infinity && !best.hasOneKey()) {
      ceilings.fill(time + window);
      this.searchEachKey(time);
    }
    return best.distance < Infinity;
  }

  /** After `find`: whether nothing still to come could give the lead object a better combination. */
  isFinal(needs: Needs, atMost: Micros): boolean {
    const { sides, gaps, best, window } = this;
    const { time } = best.lead as Entry;
    if (sides.length === 1)
      return needs.require(sides[0] as Side, time + Math.min(best.distance, window), atMost);
    let leastDistance = 0;
    for (let place = 0; place < sides.length; place++) {
      if (gaps[place] === Infinity && (sides[place] as Side).progress >= time + window) return true;
      leastDistance += gaps[place] as number;
    }
    // Where the closest objects do not fit together, a newcomer has that much room, and may even win a tie.
    const room = best.distance > leastDistance ? best.distance - leastDistance + 1 : 0;
    let isFinal = true;
    for (let place = 0; place < sides.length; place++) {
      const gap = gaps[place] as number;
      // While an input has nothing to offer, news from the others changes nothing.
      if (leastDistance === Infinity && gap < Infinity) continue;
      const needed = Math.min(time + gap + room, this.ceilings[place] as number);
      if (!needs.require(sides[place] as Side, needed, atMost)) isFinal = false;
    }
    return isFinal;
  }

  /** After `findWith`: whether nothing still to come could make a new combination within `distance`. */
  staysBeyond(distance: Micros, needs: Needs, atMost: Micros): boolean {
    const { sides, gaps, fixedPlace } = this;
    const { time } = this.best.lead as Entry;
    const leastGap = (place: number): Micros =>
      place === fixedPlace
        ? (gaps[place] as number)
        : Math.min(gaps[place] as number, Math.max(0, (sides[place] as Side).progress - time));
    let leastDistance = 0;
    for (let place = 0; place < sides.length; place++) leastDistance += leastGap(place);
    if (leastDistance > distance) return true;
    const lastChance = time + distance - (gaps[fixedPlace] as number);
    let staysBeyond = true;
    for (let place = 0; place < sides.length; place++) {
      const needed = Math.min(lastChance + 1, this.ceilings[place] as number);
      if (place !== fixedPlace && !needs.require(sides[place] as Side, needed, atMost)) staysBeyond = false;
    }
    return staysBeyond;
  }

  /** A lead object with no key goes with any key, but its partners must agree on one. */
  private searchEachKey(time: Micros): void {
    const { best, window } = this;
    const tried = new Set<string | undefined>([undefined]);
    best.distance = Infinity;
    // The reach doubles, so that a good combination close by spares the keys further out.
    for (let reach = 1; ; reach = Math.min(2 * reach, window)) {
      for (const { pool } of this.sides) {
        for (const { key } of pool.allIn(undefined, time - reach + 1, time + reach)) {
          if (!tried.has(key)) this.searchKey(time, key);
          tried.add(key);
        }
      }
      if (reach >= window || (best.distance < reach && tried.size > 1)) return;
    }
  }

  private searchKey(time: Micros, key: string | undefined): void {
    const { sides, before, after, window, fixed } = this;
    for (let place = 0; place < sides.length; place++) {
      const { pool } = sides[place] as Side;
      if (fixed !== undefined && place === this.fixedPlace) {
        before[place] = fixed.time < time ? fixed : undefined;
        after[place] = fixed.time < time ? undefined : fixed;
      } else {
        after[place] = pool.firstIn(key, time, time + window);
        before[place] = pool.closestBefore(key, time, window);
      }
    }
    this.tryFrom(time, time);
    for (const earliest of before) if (earliest !== undefined) this.tryFrom(earliest.time, time);
  }

  private tryFrom(start: Micros, time: Micros): void {
    const { trial } = this;
    let distance = 0;
    for (let place = 0; place < this.sides.length; place++) {
      const before = this.before[place];
      const after = this.after[place];
      const gapBefore = before !== undefined && before.time >= start ? time - before.time : Infinity;
      const gapAfter = after !== undefined && after.time < start + this.window ? after.time - time : Infinity;
      distance += Math.min(gapBefore, gapAfter);
      if (distance === Infinity) return;
      trial.members[place] = (gapBefore <= gapAfter ? before : after) as Entry;
    }
    trial.distance = distance;
    if (trial.beats(this.best)) this.best.copy(trial);
  }
}
