import { Deque } from "../../core/deque.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Entry, Mark } from "./batch.ts";

/** Counted for each entry beside its value, so that one bound in bytes limits small objects too. */
export const ENTRY_BYTES = 512;

interface Kept extends Entry {
  /** The bytes of all the entries before it. */
  readonly offset: number;
  readonly keptAt: Micros;
}

/** The part of a channel's stream that its sender still has. Positions count entries from the stream's start. */
export class KeptEntries {
  head = 0;
  private readonly entries = new Deque<Kept>();
  private total = 0;

  get tail(): number {
    return this.head + this.entries.length;
  }

  add(value: unknown, header: Header | undefined, progress: Micros, keptAt: Micros): void {
    this.entries.push({ value, header, progress, offset: this.total, keptAt });
    this.total += ENTRY_BYTES + sizeOf(value);
  }

  at(position: number): Kept | undefined {
    return this.entries.at(position - this.head);
  }

  blankOut(position: number): void {
    Object.assign(this.at(position) ?? {}, { value: "blank" satisfies Mark, header: undefined });
  }

  /** The bytes kept from this position on. */
  bytesFrom(position: number): number {
    return this.total - (this.at(Math.max(position, this.head))?.offset ?? this.total);
  }

  /** Entries from a position, until they come to `bytes` or more. */
  slice(from: number, bytes = Infinity, before = Infinity): Entry[] {
    const slice: Entry[] = [];
    const limit = (this.at(from)?.offset ?? 0) + bytes;
    for (
      let next = this.at(from);
      next && next.offset < limit && from + slice.length < before;
      next = this.at(from + slice.length)
    ) {
      slice.push(next);
    }
    return slice;
  }

  dropBefore(position: number): void {
    while (this.head < position && this.entries.shift()) this.head++;
  }
}
