import { sizeOf } from "../../core/size.ts";
import type { Header, Inlet } from "../../core/stream.ts";
import { type Outlet, tapOf } from "../../engine/channel/outlet.ts";

/** Each is for one update. */
export const MOST_OBJECTS = 200;
const MOST_BYTES = 2 ** 18;

/** How many values like this one to take. */
export function quotaOf(value: unknown): number {
  return Math.min(MOST_OBJECTS, MOST_BYTES / sizeOf(value));
}

/** Takes a few objects from an outlet and then lets go of it, so that a fast edge pays for those alone. */
export class Sampler<Item> {
  private items: Item[] = [];
  private outlet: Outlet | undefined;
  private readonly tap: Inlet;

  /** `quotaFor` is asked at the first object after each `take`. */
  constructor(keep: (value: unknown, header: Header) => Item, quotaFor: (value: unknown) => number) {
    let quota = 0;
    this.tap = tapOf((value, header) => {
      if (this.items.length === 0) quota = quotaFor(value);
      if (this.items.push(keep(value, header)) >= quota) this.release();
    });
  }

  /** Gives what has come, and starts again on `outlet`, which an edit or a new run may have replaced. */
  take(outlet: Outlet | undefined): Item[] {
    const { items } = this;
    this.items = [];
    if (outlet !== this.outlet) {
      this.release();
      this.outlet = outlet;
      outlet?.connect(this.tap);
    }
    return items;
  }

  release(): void {
    this.outlet?.disconnect(this.tap);
    this.outlet = undefined;
  }
}
