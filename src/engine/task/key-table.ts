import { Heap } from "../../core/heap.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { NodeLog } from "./node-log.ts";

const MOST_KEYS = 250_000;
/** Forgetting many at once keeps the search for the least recently used off the usual path. */
const KEYS_FORGOTTEN_AT_ONCE = MOST_KEYS / 10;

/** What a node keeps for one key, as plain data. */
export interface KeyRecord {
  state: Record<string, unknown>;
  timer: Micros | undefined;
  /** Of the last object that used the record. What a timer emits descends from it. */
  header: Header;
}

interface Slot extends KeyRecord {
  lastUse: number;
  /** The time of its entry in the heap. A timer that moves later keeps the entry, and is queued again from it. */
  queuedFor: Micros;
}

interface Alarm {
  readonly time: Micros;
  readonly slot: Slot;
}

export function warnOfForgetting(log: NodeLog): (count: number) => void {
  return (count) =>
    log.warn(`It has over ${MOST_KEYS} keys, and forgot the state of the ${count} longest unused.`);
}

/** Per-key state and timers, bounded by forgetting the keys that were used longest ago. */
export class KeyTable {
  /** Each collects the keys whose records may have changed or gone. */
  readonly watchers = new Set<Set<string | undefined>>();
  private readonly slots = new Map<string | undefined, Slot>();
  private readonly alarms = new Heap<Alarm>((a, b) =>
    a.time === b.time ? (a.slot.header.key ?? "") < (b.slot.header.key ?? "") : a.time < b.time,
  );
  private readonly onForgotten: (count: number) => void;
  private uses = 0;

  constructor(onForgotten: (count: number) => void) {
    this.onForgotten = onForgotten;
  }

  get firstKey(): string | undefined {
    return this.slots.keys().next().value;
  }

  get size(): number {
    return this.slots.size;
  }

  /** In the order that they first came. */
  keys(): (string | undefined)[] {
    return [...this.slots.keys()];
  }

  find(key: string | undefined): KeyRecord | undefined {
    return this.slots.get(key);
  }

  use(header: Header): KeyRecord {
    const slot = this.slots.get(header.key) ?? this.add(header);
    slot.header = header;
    slot.lastUse = this.uses++;
    if (this.watchers.size > 0) this.noteChange(header.key);
    return slot;
  }

  put({ state, timer, header }: KeyRecord): void {
    this.use(header).state = state;
    this.setTimer(header, timer);
  }

  setTimer(header: Header, time: Micros | undefined): void {
    const slot = this.use(header) as Slot;
    slot.timer = time;
    this.queue(slot);
  }

  /** No later than the earliest timer. */
  nextTimer(): Micros {
    return this.alarms.peek()?.time ?? Infinity;
  }

  /** The record with the earliest timer, if that is due by `time`. The caller clears the timer. */
  takeDue(time: Micros): KeyRecord | undefined {
    while (this.nextTimer() <= time) {
      const { slot, time: queuedFor } = this.alarms.pop() as Alarm;
      if (slot.queuedFor !== queuedFor) continue;
      slot.queuedFor = Infinity;
      if (slot.timer === queuedFor) return slot;
      this.queue(slot);
    }
    return undefined;
  }

  shiftTimers(by: Micros): void {
    for (const { header, timer } of this.records())
      if (timer !== undefined) this.setTimer(header, timer + by);
  }

  /** In the order that the keys first came. The state is not copied. */
  records(): KeyRecord[] {
    return [...this.slots.values()].map(({ state, timer, header }) => ({ state, timer, header }));
  }

  replaceAll(records: readonly KeyRecord[]): void {
    if (this.watchers.size > 0) for (const key of this.slots.keys()) this.noteChange(key);
    this.slots.clear();
    this.alarms.clear();
    for (const record of records) this.put(record);
  }

  private noteChange(key: string | undefined): void {
    for (const watcher of this.watchers) watcher.add(key);
  }

  private queue(slot: Slot): void {
    if (slot.timer === undefined || slot.timer >= slot.queuedFor) return;
    slot.queuedFor = slot.timer;
    this.alarms.push({ time: slot.timer, slot });
  }

  private add(header: Header): Slot {
    if (this.slots.size >= MOST_KEYS) this.forgetOldest();
    const slot: Slot = { state: {}, timer: undefined, header, lastUse: 0, queuedFor: Infinity };
    this.slots.set(header.key, slot);
    return slot;
  }

  private forgetOldest(): void {
    const byAge = [...this.slots.values()].sort((a, b) => a.lastUse - b.lastUse);
    for (const slot of byAge.slice(0, KEYS_FORGOTTEN_AT_ONCE)) {
      this.slots.delete(slot.header.key);
      this.noteChange(slot.header.key);
    }
    this.alarms.clear();
    for (const slot of this.slots.values()) {
      slot.queuedFor = Infinity;
      this.queue(slot);
    }
    this.onForgotten(KEYS_FORGOTTEN_AT_ONCE);
  }
}
