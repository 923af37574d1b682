import { Deque } from "../../core/deque.ts";
import type { Micros } from "../../core/time.ts";

/**
 * The ids of a channel's objects that a new owner of the sender might make again. While the sender stays the
 * same, positions alone tell repeats, and the ids are only listed.
 */
export class SeenIds {
  private readonly sealed = new Deque<{ readonly before: number; readonly ids: readonly number[] }>();
  private recent: number[] = [];
  /** From earlier owners, whose positions mean nothing now. */
  private inherited: Set<number> | undefined;
  private inheritedUntil: Micros = -Infinity;

  /** Notes an id, and says whether it is new. */
  add(id: number): boolean {
    if (this.inherited?.has(id)) return false;
    this.recent.push(id);
    return true;
  }

  /** The sender has a new owner, whose progress will pass `reached` only once it has caught up. */
  inherit(reached: Micros, ids: Iterable<number> = []): void {
    const all = new Set([...this.all(), ...ids]);
    this.inherited = all.size > 0 ? all : undefined;
    this.inheritedUntil = reached;
    this.recent = [];
    while (this.sealed.shift());
  }

  /** The stream is consumed up to `position` and `progress`, and nothing before `floor` can come again. */
  settle(position: number, progress: Micros, floor: number): void {
    if (this.inherited && progress > this.inheritedUntil) {
      // One place further on, for the sender's checkpoint at this very position may be older than the ids.
      this.sealed.push({ before: position + 1, ids: [...this.inherited] });
      this.inherited = undefined;
    }
    if (this.recent.length > 0) {
      this.sealed.push({ before: position, ids: this.recent });
      this.recent = [];
    }
    while ((this.sealed.at(0)?.before ?? Infinity) <= floor) this.sealed.shift();
  }

  all(): Float64Array {
    const lists = [[...(this.inherited ?? [])], ...Array.from(this.sealed, ({ ids }) => ids), this.recent];
    const all = new Float64Array(lists.reduce((sum, ids) => sum + ids.length, 0));
    let filled = 0;
    for (const ids of lists) {
      all.set(ids, filled);
      filled += ids.length;
    }
    return all;
  }
}
