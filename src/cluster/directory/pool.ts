import type { Cancel } from "../../core/clock.ts";
import { randomInteger } from "../../core/random.ts";
import type { Micros } from "../../core/time.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { positionOf } from "./grid.ts";
import { keysToList, locate, NEIGHBOURS } from "./listing.ts";
import { type Entry, Roster, Watch } from "./roster.ts";
import { type DirectoryTiming, type MemberRecord, VIEW_SIZE } from "./types.ts";

/** In refreshes. */
const FIRST_SEARCH_PAUSE = 1 / 8;
const LONGEST_SEARCH_PAUSE = 32;
const LAPSED_MEMORY = 64;
const ACTIVATION = 1.5;

export interface PoolHost {
  readonly substrate: Substrate;
  readonly tags: readonly string[];
  timing(): DirectoryTiming;
  usesDht(): boolean;
  /** Swaps records of a pool with a peer. */
  ask(peer: PeerId, pool: string): void;
  /** Tells the peers in touch what this one now knows of a pool. */
  announce(pool: string): void;
}

interface Contact {
  askedAt: Micros;
  heardAt: Micros;
}

/** One peer's part in one pool: its membership and its views, kept fresh by swapping records. */
export class Pool {
  private readonly name: string;
  private readonly host: PoolHost;
  private readonly roster: Roster;
  private readonly followers = new Set<() => void>();
  private readonly contacts = new Map<PeerId, Contact>();
  private readonly phase: number;
  private membership: { readonly watch: Watch; readonly stop: Cancel } | undefined;
  private joins = 0;
  private listed: readonly string[] = [];
  private listingIsStale = false;
  /** Whether it is a member that is not listed in the DHT, because the mesh is small enough to do without. */
  private listingIsPutOff = false;

  constructor(name: string, host: PoolHost) {
    this.name = name;
    this.host = host;
    this.roster = new Roster(name, host.substrate.id);
    this.phase = host.substrate.random();
  }

  get inUse(): boolean {
    return this.roster.watches.size > 0;
  }

  get size(): number {
    return this.roster.entries.size + this.roster.lapsed.size + this.listed.length;
  }

  join(): Cancel {
    if (this.joins++ === 0) {
      const { id } = this.host.substrate;
      const joinedAt = this.now();
      const activeFrom = joinedAt + Math.round(ACTIVATION * this.host.timing().refresh);
      const record = { id, tags: this.host.tags, joinedAt, activeFrom, renewedAt: joinedAt, age: 0 };
      const watch = new Watch(positionOf(this.name, id), NEIGHBOURS, NEIGHBOURS);
      this.roster.learn(record, joinedAt);
      const stop = this.follow(watch, () => {
        this.listingIsStale = true;
      });
      this.membership = { watch, stop };
      this.changed();
    }
    let cancelled = false;
    return () => {
      if (!cancelled && --this.joins === 0) this.leave();
      cancelled = true;
    };
  }

  private leave(): void {
    this.membership?.stop();
    this.membership = undefined;
    this.roster.entries.delete(this.host.substrate.id);
    this.list();
    this.changed();
    this.host.announce(this.name);
  }

  /** Keeps a watch filled, and calls back whenever its members may have changed. */
  follow(watch: Watch, onChange: () => void): Cancel {
    this.roster.watches.add(watch);
    this.roster.rearrange();
    this.followers.add(onChange);
    this.search(watch, FIRST_SEARCH_PAUSE);
    return () => {
      this.roster.watches.delete(watch);
      this.followers.delete(onChange);
    };
  }

  close(): void {
    this.roster.watches.clear();
    this.followers.clear();
    if (this.membership) this.leave();
  }

  records(): MemberRecord[] {
    const now = this.now();
    return [...this.roster.entries.values()].map((entry) => {
      const { id, tags, joinedAt, activeFrom, renewedAt } = entry.record;
      return id === this.host.substrate.id
        ? { id, tags, joinedAt, activeFrom, renewedAt: now, age: 0 }
        : { id, tags, joinedAt, activeFrom, renewedAt, age: now - entry.renewedAt };
    });
  }

  /** Takes in all that a peer knows of the pool. If it is not among the records itself, it has left. */
  receive(from: PeerId, records: readonly MemberRecord[], sentAt: Micros): void {
    const known = this.roster.entries.get(from) ?? this.roster.lapsed.get(from);
    const hasLeft = known !== undefined && !records.some((record) => record.id === from);
    const leavesGap = hasLeft && this.roster.entries.has(from);
    if (hasLeft) {
      known.record = { ...known.record, renewedAt: Math.max(sentAt, known.record.renewedAt) };
      this.roster.lapse(known);
    }
    const hasNews = this.learn(records);
    if (this.roster.entries.has(from) || hasLeft) this.contactOf(from).heardAt = this.now();
    if (leavesGap) this.fillGap();
    else if (hasNews) this.changed();
  }

  /** Renews the leases that are due, and ends those that ran out if `mayExpire`. */
  tick(retry: Micros, mayExpire: boolean): void {
    const now = this.now();
    const { refresh, lease } = this.host.timing();
    const { entries, lapsed } = this.roster;
    const others = [...entries.values()].filter((entry) => entry.member.id !== this.host.substrate.id);
    const expired = others.filter((entry) => mayExpire && now - entry.renewedAt > lease);
    for (const entry of expired) this.roster.lapse(entry);
    if (expired.length > 0) this.fillGap();
    for (const entry of others) {
      const { askedAt, heardAt } = this.contactOf(entry.member.id);
      const isDue = now - heardAt > 0.75 * refresh && now - askedAt >= retry;
      if (isDue && (now - entry.renewedAt > lease / 2 || this.needsFirstHand(entry)))
        this.ask(entry.member.id);
    }
    for (const [id, { renewedAt }] of lapsed) {
      const { askedAt, heardAt } = this.contactOf(id);
      const silence = now - renewedAt;
      if (silence > LAPSED_MEMORY * refresh) lapsed.delete(id);
      else if (heardAt < askedAt && now - askedAt >= Math.max(refresh, silence / 8)) this.ask(id);
    }
    for (const id of this.contacts.keys()) if (!entries.has(id) && !lapsed.has(id)) this.contacts.delete(id);
    if (this.listingIsPutOff || (this.listingIsStale && this.listed.length > 0)) this.list();
  }

  /** A view must hear of a newcomer within a refresh. A member's further neighbours can be known by hearsay. */
  private needsFirstHand(entry: Entry): boolean {
    for (const watch of this.roster.watches) {
      const isOwn = watch === this.membership?.watch;
      if (isOwn ? watch.after[0] === entry : watch.after.includes(entry)) return true;
    }
    return false;
  }

  private learn(records: readonly MemberRecord[]): boolean {
    const now = this.now();
    const { lease } = this.host.timing();
    let hasNews = false;
    for (const record of records) {
      if (record.id !== this.host.substrate.id && record.age < lease && this.roster.learn(record, now))
        hasNews = true;
    }
    return hasNews;
  }

  /** The remaining members know who comes next. */
  private fillGap(): void {
    for (const id of this.roster.entries.keys()) this.ask(id);
    this.changed();
  }

  private changed(): void {
    this.roster.rearrange();
    // Asking each newcomer at once is what walks a watch along the ring to its point.
    for (const id of this.roster.entries.keys()) if (!this.contacts.has(id)) this.ask(id);
    for (const follower of [...this.followers]) follower();
  }

  /** Looks for members through the DHT: often at first, and then seldom, to mend a pool that has split. */
  private search(watch: Watch, pause: number): void {
    const { substrate } = this.host;
    if (!this.roster.watches.has(watch)) return;
    if (watch.estimateSize() < VIEW_SIZE) this.askNeighbours();
    const found = (providers: readonly PeerId[]): void => {
      if (!this.roster.watches.has(watch)) return;
      for (const id of providers) if (!this.roster.entries.has(id)) this.ask(id);
      // A member is listed only after its search, so that a newcomer to a large pool does not take itself for the
      // first of all.
      const next = (): void => {
        if (watch === this.membership?.watch) this.list();
        this.search(watch, Math.min(2 * pause, watch.after.length > 0 ? LONGEST_SEARCH_PAUSE : 1));
      };
      if (providers.length === 0 && watch === this.membership?.watch) this.list();
      substrate.clock.at(this.searchTimeAfter(pause), next);
    };
    if (this.host.usesDht()) locate(substrate, this.name, watch, found);
    else substrate.clock.defer(() => found([]));
  }

  /** The watches of one peer search together, and so share their messages. Peers search at different times. */
  private searchTimeAfter(pause: number): Micros {
    const span = pause * this.host.timing().refresh;
    const step = span / 4;
    return Math.round((Math.ceil((this.now() + span) / step - this.phase) + this.phase) * step);
  }

  /** In a small mesh this finds the whole pool. */
  private askNeighbours(): void {
    const { substrate } = this.host;
    const strangers = substrate.neighbours().filter((id) => !this.roster.entries.has(id));
    const start = randomInteger(substrate.random, 0, strangers.length - 1);
    for (const id of [...strangers.slice(start), ...strangers.slice(0, start)].slice(0, VIEW_SIZE))
      this.ask(id);
  }

  private list(): void {
    this.listingIsPutOff = this.membership !== undefined && !this.host.usesDht();
    const keys = this.membership && !this.listingIsPutOff ? keysToList(this.name, this.membership.watch) : [];
    for (const key of keys) if (!this.listed.includes(key)) this.host.substrate.provide(key);
    for (const key of this.listed) if (!keys.includes(key)) this.host.substrate.withdraw(key);
    this.listed = keys;
    this.listingIsStale = false;
  }

  private ask(id: PeerId): void {
    if (id === this.host.substrate.id) return;
    if (this.roster.entries.has(id) || this.roster.lapsed.has(id)) this.contactOf(id).askedAt = this.now();
    this.host.ask(id, this.name);
  }

  private contactOf(id: PeerId): Contact {
    const contact = this.contacts.get(id) ?? { askedAt: -Infinity, heardAt: -Infinity };
    this.contacts.set(id, contact);
    return contact;
  }

  private now(): Micros {
    return this.host.substrate.clock.now();
  }
}
