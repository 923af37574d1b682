import { type Micros, SECOND } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";
import type { Body, Failure } from "./messages.ts";
import type { RunContext } from "./run-context.ts";

const ROUND_GAP = SECOND;
const REMEMBERED_FOR = 30 * SECOND;

/** What a peer says of itself beside its table. */
export type Standing = Pick<Body<"route.table">, "offers" | "load" | "skew">;

export interface GossipHost {
  standing(): Standing;
  /** The peers that should know the table. */
  audience(): readonly PeerId[];
}

/** Spreads one workflow's table: at once when this peer changes it, and slowly in case that was missed. */
export class Gossip {
  failure: Failure | undefined;
  ending = false;
  private readonly context: RunContext;
  private readonly host: GossipHost;
  private readonly heard = new Map<PeerId, Standing & { readonly at: Micros }>();
  private readonly askedAt = new Map<PeerId, Micros>();
  private roundAt: Micros = -Infinity;
  private rounds = 0;

  constructor(context: RunContext, host: GossipHost) {
    this.context = context;
    this.host = host;
  }

  /** What a peer has said of itself, if that was no earlier than `since`. */
  standingOf(peer: PeerId, since: Micros): Standing | undefined {
    if (peer === this.context.self) return this.host.standing();
    const heard = this.heard.get(peer);
    return heard && heard.at >= since ? heard : undefined;
  }

  tell(peer: PeerId, wantsAnswer = false): void {
    if (peer === this.context.self) return;
    const { failure, ending, context } = this;
    const table = context.claims.contents();
    context.post(peer, "route.table", { ...table, ...this.host.standing(), failure, ending, wantsAnswer });
  }

  /** Exchanges tables with a peer, unless that was begun a moment ago, and no earlier than `since`. */
  ask(peer: PeerId, since: Micros = -Infinity): void {
    const { clock, contacts } = this.context;
    const askedAt = this.askedAt.get(peer) ?? -Infinity;
    if (askedAt >= since && clock.now() - askedAt < contacts.retryAfter(peer)) return;
    this.askedAt.set(peer, clock.now());
    this.tell(peer, true);
  }

  broadcast(): void {
    for (const peer of this.host.audience()) this.tell(peer);
  }

  /** Says which nodes have a new behavior. */
  onTable(table: Body<"route.table">, from: PeerId): number[] {
    const { claims, clock } = this.context;
    const { offers, load, skew } = table;
    this.heard.set(from, { offers, load, skew, at: clock.now() });

    const bringsOrders = (table.failure && !this.failure) || (table.ending && !this.ending);
    this.failure ??= table.failure;
    this.ending ||= table.ending;
    for (const claim of table.claims) claims.merge(claim);
    const changed = table.choices.filter((choice) => claims.choose(choice)).map(({ node }) => node);
    const knowsMore =
      this.ending !== table.ending || (this.failure && !table.failure) || claims.isAheadOf(table);
    // These may start from a peer that knows no owner, and are rare, so each peer passes them on.
    if (bringsOrders || changed.length > 0) this.broadcast();
    if (table.wantsAnswer || knowsMore) this.tell(from);
    return changed;
  }

  tick(): void {
    const { clock, contacts } = this.context;
    const now = clock.now();
    if (now < this.roundAt) return;
    this.roundAt = now + Math.max(ROUND_GAP, 2 * contacts.longestRoundTrip());
    const audience = this.host.audience();
    const next = audience[this.rounds++ % audience.length];
    if (next !== undefined) this.tell(next);
    for (const [peer, { at }] of this.heard) if (now - at > REMEMBERED_FOR) this.heard.delete(peer);
    for (const [peer, at] of this.askedAt) if (now - at > REMEMBERED_FOR) this.askedAt.delete(peer);
  }
}
