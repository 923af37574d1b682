import { setNewest } from "../../core/recent.ts";

/** Each holds megabytes, and one node seldom serves more cameras than this. */
const MOST_KEYS = 64;

/** Scratch data for each key, too large for `context.state`. The key unused for longest makes way. */
export class PerKey<Item> {
  private readonly items = new Map<string | undefined, Item>();

  /** Gives the key's item, or a new one where it has none that `fits`. */
  get(key: string | undefined, fits: (item: Item) => boolean, create: () => Item): Item {
    const known = this.items.get(key);
    const item = known !== undefined && fits(known) ? known : create();
    setNewest(this.items, key, item, MOST_KEYS);
    return item;
  }
}
