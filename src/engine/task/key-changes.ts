import { copyPlain } from "../../core/plain-data.ts";
import type { KeyRecord, KeyTable } from "./key-table.ts";

/** Copying this many keys takes a few milliseconds. */
export const KEYS_PER_SLICE = 2_000;
/** So few are copied whole each time, which also catches changes that were made outside any call. */
const FEW_KEYS = 16;

type Key = string | undefined;

/** One step in keeping a copy of a node's keys. Plain data. */
export interface KeyChanges {
  /** 0 starts the copy afresh. Each later one must follow the one before it. */
  readonly serial: number;
  readonly records: KeyRecord[];
  readonly removed: Key[];
  /** Whether the copy is now as the table was at one moment. Until then, more slices follow. */
  readonly isWhole: boolean;
}

export const NO_KEYS: KeyChanges = { serial: 0, records: [], removed: [], isWhole: true };

/** Gives a table's keys in slices, and from then on those that have changed, so that cost follows change and not size. */
export class KeyFeed {
  private readonly changed = new Set<Key>();
  private table: KeyTable | undefined;
  private unsent: Key[] = [];
  private serial = 0;

  /** Between two calls of the operator. Throws if a state cannot be copied. */
  take(table: KeyTable): KeyChanges {
    const { changed } = this;
    if (table !== this.table || table.size <= FEW_KEYS) {
      this.restart();
      this.table = table;
      this.unsent = table.keys();
      table.watchers.add(changed);
    }
    // Slices go first, which keeps the keys in the order that they came.
    const slice = this.unsent.splice(0, KEYS_PER_SLICE);
    const isWhole = this.unsent.length === 0;
    const keys = isWhole ? [...slice, ...changed] : slice;
    if (isWhole) changed.clear();
    const changes: KeyChanges = { serial: this.serial++, records: [], removed: [], isWhole };
    for (const key of keys) {
      const record = table.find(key);
      if (record) changes.records.push(copyRecord(record));
      else changes.removed.push(key);
    }
    return changes;
  }

  /** Lets go of the table. The next `take` starts afresh. */
  restart(): void {
    this.table?.watchers.delete(this.changed);
    this.table = undefined;
    this.changed.clear();
    this.serial = 0;
  }
}

export function copyRecord({ state, timer, header }: KeyRecord): KeyRecord {
  return { state: copyPlain(state), timer, header };
}

/** The other end of a feed. `records` is always whole: a new copy replaces it only when that is. */
export class KeyCopy {
  records = new Map<Key, KeyRecord>();
  private staged: Map<Key, KeyRecord> | undefined;
  /** The serial that it can take next, besides 0. */
  next = 0;

  /** False if changes before these are missing. */
  apply({ serial, records, removed, isWhole }: KeyChanges): boolean {
    if (serial === 0) this.staged = new Map();
    else if (serial !== this.next) return false;
    const target = this.staged ?? this.records;
    for (const key of removed) target.delete(key);
    for (const record of records) target.set(record.header.key, record);
    this.next = serial + 1;
    if (isWhole) [this.records, this.staged] = [target, undefined];
    return true;
  }
}
