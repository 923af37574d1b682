import type { PeerId } from "../../cluster/substrate.ts";
import { hashText } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";

/** As in Kademlia, a lookup gives only so many. */
const MOST_PROVIDERS = 8;

export interface ProviderRecord {
  readonly key: string;
  readonly provider: PeerId;
  readonly expiresAt: Micros;
}

/** The provider records that one Chord node holds. */
export class Records {
  /** Each list has the most recently renewed first. */
  private readonly byKey = new Map<string, ProviderRecord[]>();

  get size(): number {
    return [...this.byKey.values()].reduce((sum, records) => sum + records.length, 0);
  }

  put(record: ProviderRecord): void {
    const records = [record, ...(this.byKey.get(record.key) ?? [])].sort((a, b) => b.expiresAt - a.expiresAt);
    const newest = records.filter(
      ({ provider }, index) => records.findIndex((other) => other.provider === provider) === index,
    );
    this.byKey.set(record.key, newest.slice(0, MOST_PROVIDERS));
  }

  providers(key: string, now: Micros): PeerId[] {
    return (this.byKey.get(key) ?? [])
      .filter((record) => record.expiresAt > now)
      .map(({ provider }) => provider);
  }

  /** The records whose keys hash to a place that `belongs` accepts. */
  select(belongs: (position: number) => boolean): ProviderRecord[] {
    return [...this.byKey].flatMap(([key, records]) => (belongs(hashText(key)) ? records : []));
  }

  expire(now: Micros): void {
    for (const [key, records] of this.byKey) {
      while ((records.at(-1)?.expiresAt ?? Infinity) <= now) records.pop();
      if (records.length === 0) this.byKey.delete(key);
    }
  }
}
