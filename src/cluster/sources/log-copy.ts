import { Deque } from "../../core/deque.ts";
import type { Header } from "../../core/stream.ts";
import type { Entry } from "../channel/batch.ts";
import { pack, unpack } from "../channel/batch.ts";
import { expectWellFormed } from "../run/malformed.ts";
import type { Log } from "../run/messages.ts";

/** A log keeps this many objects beyond those that nodes may need again, for a standby to line its own up with. */
export const TRAIL = 64;

export interface LogEntry extends Entry {
  readonly header: Header;
  readonly port: string;
}

export function entriesOf({ batch, ports }: Log): LogEntry[] {
  return unpack(batch).map(({ value, header, progress }, index) => {
    const port = ports[index];
    expectWellFormed(header && port !== undefined, "a logged object is incomplete");
    return { value, header, progress, port };
  });
}

/** A keeper's copy of a sensor's log. */
export class LogCopy {
  private latest: Log | undefined;
  private entries = new Deque<LogEntry>();
  private head = 0;

  /** Gives the position before which it now has all that matters. */
  add(log: Log): number {
    const { epoch, from, floor } = log;
    const entries = entriesOf(log);
    let tail = epoch === this.latest?.epoch ? this.head + this.entries.length : -1;
    if (from > tail) {
      if (from > floor) return Math.max(0, tail);
      this.entries = new Deque();
      this.head = tail = from;
    }
    if (from + entries.length < tail) return tail;
    for (const entry of entries.slice(tail - from)) this.entries.push(entry);
    this.latest = log;
    for (; this.head < floor && this.entries.length > TRAIL; this.head++) this.entries.shift();
    return this.head + this.entries.length;
  }

  contents(): Log | undefined {
    const entries = [...this.entries];
    return (
      this.latest && {
        ...this.latest,
        from: this.head,
        batch: pack(entries),
        ports: entries.map(({ port }) => port),
      }
    );
  }
}
