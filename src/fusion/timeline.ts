import type { Micros } from "../core/time.ts";
import { type Entry, precedes } from "./entry.ts";

const STEPS_BEFORE_BISECTING = 4;
/**
 * Removed entries that may wait for a sweep. It is small because V8 judges a kind of object by as few as 100 of them. If
 * most were still here, it would make all later ones in the old generation, and a fusion would run at half the speed.
 */
const SLACK = 32;

/**
 * Entries by time, then by arrival. An entry is removed by setting a flag on it, so that removal costs the
 * same anywhere. Flagged entries are swept out once they have cost as much as a sweep does.
 */
export class Timeline {
  size = 0;
  private readonly entries: Entry[] = [];
  private readonly removedFlag: number;
  private head = 0;
  /** Where the last search ended. The next one usually ends close by. */
  private cursor = 0;
  private wastedSteps = 0;

  constructor(removedFlag: number) {
    this.removedFlag = removedFlag;
  }

  /** Also takes back an entry that was removed. */
  insert(entry: Entry): void {
    const { entries } = this;
    this.size++;
    const { length } = entries;
    // V8 does not inline `push` here.
    if (length === 0 || precedes(entries[length - 1] as Entry, entry)) entries[length] = entry;
    else this.insertFromBack(entry);
  }

  /** Call after setting the flag on one entry. */
  noteRemoval(): void {
    this.size--;
    if (this.entries.length > 2 * this.size + SLACK) this.sweep();
  }

  first(): Entry | undefined {
    const { entries } = this;
    for (; this.head < entries.length; this.head++) {
      const entry = entries[this.head] as Entry;
      if ((entry.flags & this.removedFlag) === 0) return entry;
    }
    return undefined;
  }

  /** The first entry in `from <= time < until`. */
  firstIn(from: Micros, until: Micros): Entry | undefined {
    const { entries } = this;
    for (let index = this.seek(from); index < entries.length; index++) {
      const entry = entries[index] as Entry;
      if (entry.time >= until) break;
      if ((entry.flags & this.removedFlag) === 0) return entry;
      this.wastedSteps++;
    }
    return undefined;
  }

  /** The last entry in `from <= time < until`. */
  lastIn(from: Micros, until: Micros): Entry | undefined {
    const { entries } = this;
    for (let index = this.seek(until) - 1; index >= this.head; index--) {
      const entry = entries[index] as Entry;
      if (entry.time < from) break;
      if ((entry.flags & this.removedFlag) === 0) return entry;
      this.wastedSteps++;
    }
    return undefined;
  }

  /** The closest entry less than `window` from `target`. Of several as close, the first. */
  closest(target: Entry, window: Micros): Entry | undefined {
    const { entries, removedFlag } = this;
    const { time } = target;
    const start = this.seek(time);
    let best: Entry | undefined;
    let reach = window - 1;
    for (let index = start; index < entries.length; index++) {
      const entry = entries[index] as Entry;
      if (entry.time - time > reach) break;
      if ((entry.flags & removedFlag) === 0) {
        best = entry;
        reach = entry.time - time;
        break;
      }
      this.wastedSteps++;
    }
    for (let index = start - 1; index >= this.head; index--) {
      const entry = entries[index] as Entry;
      if (time - entry.time > reach) break;
      if ((entry.flags & removedFlag) === 0) {
        const isTied = index > this.head && (entries[index - 1] as Entry).time === entry.time;
        return isTied ? this.firstIn(entry.time, time) : entry;
      }
      this.wastedSteps++;
    }
    return best;
  }

  allIn(from: Micros, until: Micros): Entry[] {
    const { entries } = this;
    const found: Entry[] = [];
    for (let index = this.seek(from); index < entries.length; index++) {
      const entry = entries[index] as Entry;
      if (entry.time >= until) break;
      if ((entry.flags & this.removedFlag) === 0) found.push(entry);
      else this.wastedSteps++;
    }
    return found;
  }

  /** At least the number of entries earlier than `time`. */
  slotsBefore(time: Micros): number {
    return this.seek(time) - this.head;
  }

  private insertFromBack(entry: Entry): void {
    const { entries } = this;
    let index = entries.length;
    while (index > 0 && !precedes(entries[index - 1] as Entry, entry)) index--;
    if (entries[index] !== entry) entries.splice(index, 0, entry);
    this.head = Math.min(this.head, index);
  }

  /** The index of the first entry at or after `time`, removed or not. */
  private seek(time: Micros): number {
    const { entries } = this;
    if (this.wastedSteps > entries.length + SLACK) this.sweep();
    let low = this.head;
    let high = entries.length;
    let probe = Math.max(low, Math.min(this.cursor, high - 1));
    for (let steps = 0; low < high; steps++) {
      if (steps >= STEPS_BEFORE_BISECTING) probe = (low + high) >>> 1;
      if ((entries[probe] as Entry).time < time) low = ++probe;
      else high = probe--;
    }
    this.cursor = low;
    return low;
  }

  private sweep(): void {
    const { entries } = this;
    let kept = 0;
    for (let index = this.head; index < entries.length; index++) {
      const entry = entries[index] as Entry;
      if ((entry.flags & this.removedFlag) === 0) entries[kept++] = entry;
    }
    entries.length = kept;
    this.head = 0;
    this.cursor = 0;
    this.wastedSteps = 0;
  }
}
