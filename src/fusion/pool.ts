import type { Micros } from "../core/time.ts";
import { type Entry, earlierOf, laterOf, precedes, WITHDRAWN } from "./entry.ts";
import { Timeline } from "./timeline.ts";

type Key = string | undefined;

/**
 * The objects of one input that searches may find. A search with a key finds objects with that key or with
 * none, and a search without one finds any. Ranges include `from` and exclude `until`.
 */
export class Pool {
  readonly everything = new Timeline(WITHDRAWN);
  /** Made when the first key is seen. A key stays only while it has objects. */
  private byKey: Map<Key, Timeline> | undefined = undefined;

  add(entry: Entry): void {
    entry.flags &= ~WITHDRAWN;
    if (this.byKey === undefined && entry.key !== undefined) {
      this.byKey = new Map();
      for (const earlier of this.everything.allIn(-Infinity, Infinity)) file(this.byKey, earlier);
    }
    this.everything.insert(entry);
    if (this.byKey !== undefined) file(this.byKey, entry);
  }

  withdraw(entry: Entry): void {
    entry.flags |= WITHDRAWN;
    this.everything.noteRemoval();
    if (this.byKey === undefined) return;
    const timeline = this.byKey.get(entry.key) as Timeline;
    if (timeline.size === 1) this.byKey.delete(entry.key);
    else timeline.noteRemoval();
  }

  firstIn(key: Key, from: Micros, until: Micros): Entry | undefined {
    const { byKey } = this;
    if (key === undefined || byKey === undefined) return this.everything.firstIn(from, until);
    return earlierOf(byKey.get(key)?.firstIn(from, until), byKey.get(undefined)?.firstIn(from, until));
  }

  lastIn(key: Key, from: Micros, until: Micros): Entry | undefined {
    const { byKey } = this;
    if (key === undefined || byKey === undefined) return this.everything.lastIn(from, until);
    return laterOf(byKey.get(key)?.lastIn(from, until), byKey.get(undefined)?.lastIn(from, until));
  }

  allIn(key: Key, from: Micros, until: Micros): Entry[] {
    const { byKey } = this;
    if (key === undefined || byKey === undefined) return this.everything.allIn(from, until);
    const keyed = byKey.get(key)?.allIn(from, until) ?? [];
    const keyless = byKey.get(undefined)?.allIn(from, until) ?? [];
    if (keyless.length === 0) return keyed;
    return keyed.concat(keyless).sort((a, b) => (precedes(a, b) ? -1 : 1));
  }

  /** The closest object before `time` and less than `window` from it. Of several at one time, the first. */
  closestBefore(key: Key, time: Micros, window: Micros): Entry | undefined {
    const last = this.lastIn(key, time - window + 1, time);
    return last && this.firstIn(key, last.time, time);
  }

  /** The closest object that goes with `target` and is less than `window` from it. Of several, the first. */
  closest(target: Entry, window: Micros): Entry | undefined {
    const { byKey } = this;
    if (target.key === undefined || byKey === undefined) return this.everything.closest(target, window);
    const keyed = byKey.get(target.key)?.closest(target, window);
    const keyless = byKey.get(undefined)?.closest(target, window);
    if (keyed === undefined || keyless === undefined) return keyed ?? keyless;
    const excess = Math.abs(keyed.time - target.time) - Math.abs(keyless.time - target.time);
    return excess === 0 ? earlierOf(keyed, keyless) : excess < 0 ? keyed : keyless;
  }
}

function file(byKey: Map<Key, Timeline>, entry: Entry): void {
  let timeline = byKey.get(entry.key);
  if (timeline === undefined) {
    timeline = new Timeline(WITHDRAWN);
    byKey.set(entry.key, timeline);
  }
  timeline.insert(entry);
}
