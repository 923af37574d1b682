import type { Cancel } from "../../core/clock.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { Pool, type PoolHost } from "./pool.ts";
import { Watch } from "./roster.ts";
import {
  type Directory,
  type DirectoryTiming,
  type MemberRecord,
  type PoolView,
  VIEW_SIZE,
} from "./types.ts";
import { View } from "./view.ts";

const SHORTEST_REFRESH = SECOND;
const ROUND_TRIPS_PER_REFRESH = 3;
const REFRESHES_PER_LEASE = 3;
const TICKS_PER_REFRESH = 4;
/** A longer one is a stall, not a distance. */
const LONGEST_ROUND_TRIP = 5 * SECOND;

/** An ask and its answer alike carry all that the sender knows of some pools. */
interface Exchange {
  readonly type: "directory.ask" | "directory.tell";
  readonly sentAt: Micros;
  /** The `sentAt` of the ask that this answers. */
  readonly echo: Micros | undefined;
  readonly pools: readonly { readonly name: string; readonly records: readonly MemberRecord[] }[];
}

interface Acquaintance {
  heardAt: Micros;
  /** The least of those measured, since a queue or a stall only ever adds to it. */
  roundTrip: Micros;
  samples: number;
}

interface DirectoryOptions {
  readonly tags: readonly string[];
  /** The longest round trip to expect. Without it, upkeep starts at a LAN's pace and slows as it measures. */
  readonly roundTrip?: Micros;
  /** Whether a peer with few neighbours can reach no others. It then asks them all, and spares itself the DHT. */
  readonly isFullyLinked?: boolean;
}

/** The directory of one peer. All its pools share one timer, and one message to each other peer. */
export class PoolDirectory implements Directory {
  private readonly substrate: Substrate;
  private readonly host: PoolHost;
  private readonly pools = new Map<string, Pool>();
  private readonly acquaintances = new Map<PeerId, Acquaintance>();
  private readonly outbox = new Map<PeerId, Set<string>>();
  private readonly stopHandlers: readonly Cancel[];
  private readonly expectedRoundTrip: Micros;
  private pace: DirectoryTiming;
  private stopTicking: Cancel | undefined;
  private expiryResumesAt: Micros = -Infinity;

  constructor(substrate: Substrate, { tags, roundTrip = 0, isFullyLinked }: DirectoryOptions) {
    this.substrate = substrate;
    this.expectedRoundTrip = roundTrip;
    this.pace = paceFor(roundTrip);
    this.host = {
      substrate,
      tags,
      timing: () => this.pace,
      // DANS looks up the cells of any pool that fills a view.
      usesDht: () => !isFullyLinked || substrate.neighbours().length + 1 >= VIEW_SIZE,
      ask: (peer, pool) => this.ask(peer, pool),
      announce: (pool) => {
        for (const peer of this.acquaintances.keys()) this.send(peer, "directory.tell", [pool]);
      },
    };
    this.stopHandlers = (["directory.ask", "directory.tell"] as const).map((type) =>
      substrate.handle<Exchange>(type, (message, from) => this.receive(message, from)),
    );
  }

  /** How many records, listings and peers it holds in memory. */
  get size(): number {
    return [...this.pools.values()].reduce((sum, pool) => sum + pool.size, this.acquaintances.size);
  }

  join(pool: string): Cancel {
    return this.poolNamed(pool).join();
  }

  view(pool: string, anchor: number): PoolView {
    // One member before the anchor lets the view walk to it from that side too.
    return new View(this.poolNamed(pool), new Watch(anchor, VIEW_SIZE, 1));
  }

  timing(): DirectoryTiming {
    return this.pace;
  }

  close(): void {
    for (const pool of this.pools.values()) pool.close();
    this.pools.clear();
    this.outbox.clear();
    this.stopTicking?.();
    for (const stop of this.stopHandlers) stop();
  }

  private poolNamed(name: string): Pool {
    const pool = this.pools.get(name) ?? new Pool(name, this.host);
    this.pools.set(name, pool);
    if (!this.stopTicking) this.scheduleTick();
    return pool;
  }

  private scheduleTick(): void {
    const { clock } = this.substrate;
    const due = clock.now() + this.pace.refresh / TICKS_PER_REFRESH;
    this.stopTicking = clock.at(due, () => {
      // After a stall of this peer's own, the others' silence proves nothing until they have been asked.
      if (clock.now() - due > this.pace.refresh) this.expiryResumesAt = clock.now() + this.pace.refresh;
      this.stopTicking = undefined;
      this.tick(clock.now());
      if (this.pools.size > 0 && !this.stopTicking) this.scheduleTick();
    });
  }

  private tick(now: Micros): void {
    let longest = this.expectedRoundTrip;
    for (const [peer, { heardAt, roundTrip, samples }] of this.acquaintances) {
      if (now - heardAt > this.pace.lease) this.acquaintances.delete(peer);
      else if (samples > 1 && roundTrip < LONGEST_ROUND_TRIP) longest = Math.max(longest, roundTrip);
    }
    this.pace = paceFor(longest);
    for (const [name, pool] of this.pools) {
      if (pool.inUse) pool.tick(1.2 * longest, now >= this.expiryResumesAt);
      else this.pools.delete(name);
    }
  }

  private ask(peer: PeerId, pool: string): void {
    if (this.outbox.size === 0) this.substrate.clock.defer(() => this.flush());
    this.outbox.set(peer, (this.outbox.get(peer) ?? new Set<string>()).add(pool));
  }

  private flush(): void {
    for (const [peer, pools] of this.outbox) this.send(peer, "directory.ask", [...pools]);
    this.outbox.clear();
  }

  private send(peer: PeerId, type: Exchange["type"], names: readonly string[], echo?: Micros): void {
    const pools = names.map((name) => ({ name, records: this.pools.get(name)?.records() ?? [] }));
    this.substrate.send<Exchange>(peer, { type, sentAt: this.substrate.clock.now(), echo, pools }, "control");
  }

  private receive({ type, sentAt, echo, pools }: Exchange, from: PeerId): void {
    const now = this.substrate.clock.now();
    // Answering first passes on the members that the news is about to displace, whom the asker may need.
    if (type === "directory.ask") {
      this.send(
        from,
        "directory.tell",
        pools.map(({ name }) => name),
        sentAt,
      );
    }
    if (this.pools.size === 0) return;
    const acquaintance = this.acquaintances.get(from) ?? { heardAt: now, roundTrip: Infinity, samples: 0 };
    this.acquaintances.set(from, acquaintance);
    acquaintance.heardAt = now;
    if (echo !== undefined) {
      acquaintance.roundTrip = Math.min(acquaintance.roundTrip, now - echo);
      acquaintance.samples++;
    }
    for (const { name, records } of pools) this.pools.get(name)?.receive(from, records, sentAt);
  }
}

function paceFor(roundTrip: Micros): DirectoryTiming {
  const refresh = Math.max(SHORTEST_REFRESH, ROUND_TRIPS_PER_REFRESH * roundTrip);
  return { refresh, lease: REFRESHES_PER_LEASE * refresh };
}
