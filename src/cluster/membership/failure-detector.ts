import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Body } from "../run/messages.ts";
import type { PeerId, Substrate } from "../substrate.ts";

/** How often a peer with work in hand looks at its deadlines. */
export const TICK: Micros = 50 * MILLISECOND;

const LEAST_PING_GAP = 200 * MILLISECOND;
/** Long enough for TCP to make up two lost packets in a row. */
export const LEAST_TIMEOUT = SECOND;
/** Until a peer has answered once, it may be merely far away. */
const FIRST_TIMEOUT = 4 * SECOND;
const LEAST_RETRY = 200 * MILLISECOND;
const FORGOTTEN_AFTER = 60 * SECOND;
const SAMPLES_KEPT = 16;
const SAMPLES_TO_TRUST = 8;

interface Sample {
  readonly roundTrip: Micros;
  readonly offset: Micros;
}

interface Contact {
  wantedAt: Micros;
  pingedAt: Micros;
  /** When the latest ping that it has answered left. */
  answeredAt: Micros;
  /** When the first ping that is still unanswered left. */
  silentSince: Micros | undefined;
  closedAt: Micros | undefined;
  smoothRoundTrip: Micros | undefined;
  longestCall: Micros;
  samples: Sample[];
}

/** No less than a round trip, so that between distant peers each answer can be the next ping. */
function pingGapOf({ smoothRoundTrip = 0 }: Contact): Micros {
  return Math.max(LEAST_PING_GAP, smoothRoundTrip);
}

/** Pings the peers that matter, and so knows their distance, their clocks and whether they still answer. */
export class FailureDetector {
  private readonly substrate: Substrate;
  private readonly contacts = new Map<PeerId, Contact>();
  /** When each peer's latest ping came, oldest first. This peer need not watch those that watch it. */
  private readonly askedAt = new Map<PeerId, Micros>();

  constructor(substrate: Substrate) {
    this.substrate = substrate;
  }

  /** Pings a peer if that is due. It is called at each tick for as long as the peer matters. */
  watch(peer: PeerId): void {
    if (peer === this.substrate.id) return;
    const now = this.substrate.clock.now();
    const contact = this.contacts.get(peer) ?? this.add(peer);
    // Time for which this peer was not looking, because it had no need or did not run, is no evidence.
    const unwatched = now - contact.wantedAt - 2 * TICK;
    if (unwatched > 0 && contact.silentSince !== undefined)
      contact.silentSince = Math.min(now, contact.silentSince + unwatched);
    contact.wantedAt = now;
    const gap = pingGapOf(contact);
    const longGone = this.silence(peer) > 10 * this.timeout(peer);
    if (now - contact.pingedAt < (longGone ? 5 * gap : gap)) return;
    contact.pingedAt = now;
    contact.silentSince ??= now;
    this.substrate.send(peer, { type: "route.ping", sentAt: now }, "control");
  }

  /** Answers a ping. Where this peer's own is nearly due, the answer is that too, which saves a message in four. */
  answer(sentAt: Micros, peer: PeerId, longestCall: Micros): void {
    const now = this.substrate.clock.now();
    const contact = this.contacts.get(peer);
    if (contact && !this.isAsking(peer)) this.spare(contact, peer, now);
    this.noteAsked(peer, now);
    const isPing =
      contact !== undefined &&
      now - contact.wantedAt <= 2 * TICK &&
      now - contact.pingedAt >= pingGapOf(contact) / 2;
    if (isPing) {
      // A tick late, so that the other peer's next ping comes first again.
      contact.pingedAt = now + TICK;
      contact.silentSince ??= now;
    }
    this.substrate.send(
      peer,
      { type: "route.pong", sentAt, answeredAt: now, longestCall, isPing },
      "control",
    );
  }

  /** Says whether the peer was suspected until now. */
  onPong({ sentAt, answeredAt, longestCall }: Body<"route.pong">, peer: PeerId): boolean {
    const contact = this.contacts.get(peer);
    const roundTrip = this.substrate.clock.now() - sentAt;
    if (!contact || roundTrip < 0 || sentAt < (contact.closedAt ?? -Infinity)) return false;
    const wasSuspected = this.suspected(peer);
    contact.silentSince = contact.closedAt = undefined;
    contact.longestCall = longestCall;
    contact.answeredAt = Math.max(contact.answeredAt, sentAt);
    // The late answers of a peer that was frozen say nothing of its distance.
    const usual = contact.smoothRoundTrip ?? roundTrip;
    const capped = Math.min(roundTrip, 2 * usual + TICK);
    contact.smoothRoundTrip = usual + (capped - usual) / (capped < usual / 2 ? 2 : 8);
    const offset = Math.round(answeredAt - sentAt - roundTrip / 2);
    contact.samples = [...contact.samples.slice(1 - SAMPLES_KEPT), { roundTrip, offset }];
    return wasSuspected;
  }

  /** Says whether this is news of a peer that matters. */
  onLinkClosed(peer: PeerId): boolean {
    const contact = this.contacts.get(peer);
    if (!contact || contact.closedAt !== undefined) return false;
    contact.closedAt = this.substrate.clock.now();
    contact.silentSince ??= contact.closedAt;
    return true;
  }

  forgetUnwanted(): void {
    const oldest = this.substrate.clock.now() - FORGOTTEN_AFTER;
    for (const [peer, { wantedAt }] of this.contacts) if (wantedAt < oldest) this.contacts.delete(peer);
  }

  suspected(peer: PeerId): boolean {
    const contact = this.contacts.get(peer);
    if (contact?.silentSince === undefined) return false;
    return contact.closedAt !== undefined || contact.wantedAt - contact.silentSince > this.timeout(peer);
  }

  /** Whether its link has closed, which a peer that is only frozen or cut off does not do at first. */
  isClosed(peer: PeerId): boolean {
    return this.contacts.get(peer)?.closedAt !== undefined;
  }

  isDead(peer: PeerId): boolean {
    return this.isClosed(peer) && (this.substrate.isDead?.(peer) ?? true);
  }

  /** The peers whose pings are coming. */
  askers(): PeerId[] {
    return [...this.askedAt.keys()].filter((peer) => this.isAsking(peer));
  }

  /** When the latest ping that the peer has answered left. */
  answeredAt(peer: PeerId): Micros {
    return this.contacts.get(peer)?.answeredAt ?? -Infinity;
  }

  /** How long the peer has left pings unanswered. */
  silence(peer: PeerId): Micros {
    const contact = this.contacts.get(peer);
    return contact?.silentSince === undefined ? 0 : contact.wantedAt - contact.silentSince;
  }

  timeout(peer: PeerId): Micros {
    const contact = this.contacts.get(peer);
    if (contact?.smoothRoundTrip === undefined) return Math.max(FIRST_TIMEOUT, 4 * this.longestRoundTrip());
    return Math.max(LEAST_TIMEOUT, 4 * contact.smoothRoundTrip) + 2 * contact.longestCall;
  }

  roundTrip(peer: PeerId): Micros {
    return this.contacts.get(peer)?.smoothRoundTrip ?? 0;
  }

  /** How long to wait for an answer before asking again. */
  retryAfter(peer: PeerId): Micros {
    return Math.max(LEAST_RETRY, 2 * this.roundTrip(peer));
  }

  /**
   * Goes by well-sampled peers if there are any. A lone late answer from a frozen peer would otherwise inflate it
   * until that peer is pinged again.
   */
  longestRoundTrip(): Micros {
    let [longest, unconfirmed] = [0, 0];
    for (const { smoothRoundTrip = 0, samples } of this.contacts.values()) {
      if (samples.length >= SAMPLES_TO_TRUST) longest = Math.max(longest, smoothRoundTrip);
      else unconfirmed = Math.max(unconfirmed, smoothRoundTrip);
    }
    return longest || unconfirmed;
  }

  /** The quickest recent exchange, whose offset is wrong by at most half its round trip. */
  bestSample(peer: PeerId): Sample | undefined {
    let best: Sample | undefined;
    for (const sample of this.contacts.get(peer)?.samples ?? []) {
      if (!best || sample.roundTrip <= best.roundTrip) best = sample;
    }
    return best;
  }

  isWellMeasured(peer: PeerId): boolean {
    return this.contacts.get(peer)?.samples.length === SAMPLES_KEPT;
  }

  private isAsking(peer: PeerId): boolean {
    const since = this.substrate.clock.now() - (this.askedAt.get(peer) ?? -Infinity);
    return since <= LEAST_TIMEOUT / 2 || since <= 2 * this.longestRoundTrip();
  }

  private noteAsked(peer: PeerId, now: Micros): void {
    const { askedAt } = this;
    askedAt.delete(peer);
    askedAt.set(peer, now);
    for (const [oldest, at] of askedAt) {
      if (now - at < FORGOTTEN_AFTER) break;
      askedAt.delete(oldest);
    }
  }

  /** A peer that pings again, as after a freeze, renews its lease by that. So it gets a moment to answer in turn. */
  private spare(contact: Contact, peer: PeerId, now: Micros): void {
    if (contact.silentSince === undefined || contact.closedAt !== undefined) return;
    const spared = Math.min(now, now - this.timeout(peer) + this.retryAfter(peer));
    contact.silentSince = Math.max(contact.silentSince, spared);
  }

  private add(peer: PeerId): Contact {
    const contact: Contact = {
      wantedAt: -Infinity,
      pingedAt: -Infinity,
      answeredAt: -Infinity,
      silentSince: undefined,
      closedAt: undefined,
      smoothRoundTrip: undefined,
      longestCall: 0,
      samples: [],
    };
    this.contacts.set(peer, contact);
    return contact;
  }
}
