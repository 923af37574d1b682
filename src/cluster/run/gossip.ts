import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";
import type { Body } from "./messages.ts";
import type { RunContext, Standing } from "./run-context.ts";

const ROUND_GAP = SECOND;
const REMEMBERED_FOR = 30 * SECOND;

interface GossipHost {
  standing(): Standing;
  /** The peers that should know the run state. */
  audience(): PeerId[];
}

/** Spreads a run's state: at once when this peer changes it, and slowly in case that was missed. */
export class Gossip {
  private readonly context: RunContext;
  private readonly host: GossipHost;
  private readonly heard = new Map<PeerId, Standing & { at: Micros; version: number }>();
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
    if (!heard || heard.at < since) return undefined;
    // What a peer offers under another version says nothing of this one's operators.
    return heard.version === this.context.run.version.serial ? heard : { ...heard, offers: new Set() };
  }

  /** If `isBrief`, a digest stands for the state. */
  tell(peer: PeerId, wantsAnswer = false, isBrief = false): void {
    const { self, state, post } = this.context;
    if (peer === self) return;
    const { offers, standsBy, hears, load, skew } = this.host.standing();
    post(peer, "route.table", {
      ...(isBrief ? { owners: [], decisions: [], digest: state.digest } : state.contents()),
      offers: [...offers],
      standsBy: [...standsBy],
      hears: [...hears],
      load,
      skew,
      wantsAnswer,
    });
  }

  /** Exchanges states with a peer, unless that was begun a moment ago, and no earlier than `since`. */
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

  onTable(table: Body<"route.table">, from: PeerId): void {
    const { state, clock } = this.context;
    const { offers, load, skew, version, digest = state.digest } = table;
    // The digests differ, so the peer counts as heard only once the whole states have been exchanged.
    if (digest !== state.digest) {
      this.ask(from);
      return;
    }
    this.heard.set(from, {
      offers: new Set(offers),
      standsBy: new Set(table.standsBy),
      hears: table.hears,
      load,
      skew,
      version,
      at: clock.now(),
    });
    const knowsMore = table.digest === undefined && state.merge(table);
    if (table.wantsAnswer || knowsMore) this.tell(from);
  }

  tick(): void {
    const { clock, contacts } = this.context;
    const now = clock.now();
    if (now < this.roundAt) return;
    this.roundAt = now + Math.max(ROUND_GAP, 2 * contacts.longestRoundTrip());
    const audience = this.host.audience();
    const next = audience[this.rounds++ % audience.length];
    if (next !== undefined) this.tell(next, false, true);
    for (const [peer, { at }] of this.heard) if (now - at > REMEMBERED_FOR) this.heard.delete(peer);
    for (const [peer, at] of this.askedAt) if (now - at > REMEMBERED_FOR) this.askedAt.delete(peer);
  }
}
