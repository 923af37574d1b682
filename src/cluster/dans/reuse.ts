import { hashText, mixHash } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";

/** The rate is judged over so many objects, and has changed when it has halved or doubled. */
const RATE_SAMPLE = 16;

/** The order in which all prefer instances when they mean to stay with one. */
export function lastingRank(route: string, candidate: number): number {
  return mixHash(hashText(route), candidate);
}

/**
 * Section 6.3's advice: stay with the instance that was found, and look again if it falls silent or the rate
 * of objects changes. A sender that wants to move says so in its markers, and claims pass that on to its
 * partners, so that all search again together while still marking the instance that they share.
 */
export class Reuse {
  /** The last to claim. It stays a candidate while the sender looks for another. */
  instance: PeerId | undefined;
  private readonly route: string;
  private settled = false;
  private movingUntil: Micros = -Infinity;
  private unansweredSince: Micros = Infinity;
  private sample = { startedAt: 0, count: 0 };
  private usualSpan: Micros | undefined;

  constructor(route: string) {
    this.route = route;
  }

  /** Notes an object, and gives its one candidate if no search is needed. */
  next(now: Micros, patience: Micros): PeerId | undefined {
    if (now - this.unansweredSince > patience) this.forget();
    this.unansweredSince = Math.min(this.unansweredSince, now);
    if (this.rateHasChanged(now)) {
      this.movingUntil = now + patience;
      this.settled = false;
    }
    return this.settled ? this.instance : undefined;
  }

  willStay(now: Micros): boolean {
    return now >= this.movingUntil;
  }

  claimed(by: PeerId, allStay: boolean): void {
    const rank = (peer: PeerId): number => lastingRank(this.route, hashText(peer));
    // Claims from several instances reach the partners in different orders, and the highest is the same for all.
    if (!this.settled || this.instance === undefined || rank(by) > rank(this.instance)) this.instance = by;
    if (by !== this.instance) return;
    this.settled = allStay;
    this.unansweredSince = Infinity;
  }

  forget(): void {
    this.instance = undefined;
    this.settled = false;
    this.unansweredSince = Infinity;
  }

  private rateHasChanged(now: Micros): boolean {
    if (this.sample.count++ === 0) this.sample.startedAt = now;
    if (this.sample.count <= RATE_SAMPLE) return false;
    const span = now - this.sample.startedAt;
    this.sample.count = 0;
    this.usualSpan ??= span;
    if (span <= 2 * this.usualSpan && 2 * span >= this.usualSpan) return false;
    this.usualSpan = undefined;
    return true;
  }
}
