import { Deque } from "../core/deque.ts";
import type { Micros } from "../core/time.ts";
import { COUNTED, type Entry } from "./entry.ts";

export interface Deadline {
  readonly lead: Entry;
  /** On the run's clock. */
  readonly time: Micros;
}

const SPARE_DEADLINES = 256;

/** When lead objects stop waiting. All wait equally long, so the order of arrival is that of the deadlines. */
export class Deadlines {
  private queue = new Deque<Deadline>();

  add(lead: Entry, time: Micros, waitingLeads: number): void {
    if (this.queue.length > 2 * waitingLeads + SPARE_DEADLINES) {
      const pending = this.pending();
      this.queue = new Deque();
      for (const deadline of pending) this.queue.push(deadline);
    }
    this.queue.push({ lead, time });
  }

  /** The next deadline of a lead object that still waits, or Infinity. */
  next(): Micros {
    const { queue } = this;
    while (queue.length > 0 && !isPending(queue.at(0) as Deadline)) queue.shift();
    return queue.at(0)?.time ?? Infinity;
  }

  takeDue(now: Micros): Entry | undefined {
    return this.next() <= now ? this.queue.shift()?.lead : undefined;
  }

  pending(): Deadline[] {
    return [...this.queue].filter(isPending);
  }
}

function isPending({ lead }: Deadline): boolean {
  return (lead.flags & COUNTED) === 0;
}
