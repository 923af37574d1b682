import type { Micros } from "../core/time.ts";
import type { Entry } from "./entry.ts";

/** A lead object with one object of each joint input. Searches fill these in place. */
export class Combination {
  lead: Entry | undefined = undefined;
  readonly members: Entry[] = [];
  /** Infinity where there is no valid combination. */
  distance: Micros = Infinity;
  /** How many joint inputs come before the lead in input order. */
  private readonly leadPlace: number;

  constructor(leadPlace: number) {
    this.leadPlace = leadPlace;
  }

  copy(other: Combination): void {
    this.lead = other.lead;
    this.distance = other.distance;
    for (let place = 0; place < other.members.length; place++) {
      this.members[place] = other.members[place] as Entry;
    }
  }

  /** By distance, then by times in input order, then by the order within each input. */
  beats(other: Combination): boolean {
    if (this.distance !== other.distance || this.distance === Infinity) return this.distance < other.distance;
    let byOrder = 0;
    for (let place = 0; place <= this.members.length; place++) {
      const mine = this.inInputOrder(place);
      const theirs = other.inInputOrder(place);
      if (mine.time !== theirs.time) return mine.time < theirs.time;
      byOrder ||= mine.order - theirs.order;
    }
    return byOrder < 0;
  }

  hasOneKey(): boolean {
    let shared: string | undefined;
    for (const { key } of this.members) {
      shared ??= key;
      if (key !== undefined && key !== shared) return false;
    }
    return true;
  }

  private inInputOrder(place: number): Entry {
    if (place === this.leadPlace) return this.lead as Entry;
    return this.members[place < this.leadPlace ? place : place - 1] as Entry;
  }
}
