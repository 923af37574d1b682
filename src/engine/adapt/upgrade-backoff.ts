import { type Micros, SECOND } from "../../core/time.ts";
import { STRAINED } from "./node-costs.ts";

const SETTLING = { least: 0.75 * SECOND, most: 3 * SECOND, results: 8 };
/** A step up that is undone within this long was a mistake. */
const TRIAL = 20 * SECOND;
const CLOSE_WATCH = 3 * SECOND;
const CAUTION = { step: 0.88, least: 0.6, lasts: 15 * 60 * SECOND };
/** Work that falls by this factor under one plan shows that the machine has recovered. */
const EASING = 1.5;
/** Each step up that fails at once costs late results, so the next waits, unless the work has fallen by `clearEasing`. */
const BACKOFF = { first: 2 * SECOND, longest: 8 * SECOND, forgottenAfter: 20 * SECOND, clearEasing: 2.2 };
const PEAK_SMOOTHING = 0.15;
const TAIL_EASING = 1.8;
/** After a recovery, the ratios that were taken in haste during the trouble may be this far off. */
const DOUBT_WHEN_EASED = 0.35;
const RETRY = { first: 2 * SECOND, whileStrained: 45 * SECOND, longest: 11 * 60 * SECOND };

/** Remembers how earlier switches turned out, so that the plan neither flaps nor stays low for ever. */
export class UpgradeBackoff {
  private since: Micros = -Infinity;
  private downgradedAt: Micros = -Infinity;
  private tried: { readonly at: Micros; readonly wasRetry: boolean } | undefined;
  private failedRetries = 0;
  private failedUpgrades = 0;
  private room = { share: 1, setAt: -Infinity };
  private peak = { workMs: 0, slowMs: 0 };
  private backoff = { wait: 0, from: -Infinity };
  private lastingMs = 0;
  private hasEased = false;

  get doubt(): number {
    return this.hasEased ? DOUBT_WHEN_EASED : 0;
  }

  /** A plan or a placement has just begun. */
  restart(now: Micros): void {
    this.since = now;
    this.peak = { workMs: 0, slowMs: 0 };
    this.lastingMs = 0;
    this.hasEased = false;
  }

  /** `slowMs` is the delay of the plan's slow results. */
  note(workMs: number, slowMs: number, results: number): void {
    if (results < SETTLING.results) return;
    // A peak that did not last is no trouble to recover from.
    this.lastingMs += PEAK_SMOOTHING * (workMs - this.lastingMs);
    this.peak = {
      workMs: Math.max(this.peak.workMs, this.lastingMs),
      slowMs: Math.max(this.peak.slowMs, slowMs),
    };
    this.hasEased = workMs * EASING < this.peak.workMs;
    if (workMs * BACKOFF.clearEasing < this.peak.workMs) this.backoff.wait = 0;
    // A tail comes and goes by chance too, so it is believed only until that has misled.
    const isTailEased = this.failedUpgrades === 0 && slowMs * TAIL_EASING < this.peak.slowMs;
    if (!this.hasEased && !isTailEased) return;
    this.failedRetries = this.failedUpgrades = 0;
    this.room.share = 1;
  }

  /** Whether the plan is a step up that has yet to prove itself. */
  isOnTrial(now: Micros): boolean {
    return this.tried !== undefined && now - this.tried.at < CLOSE_WATCH;
  }

  hasWaited(now: Micros, results: number): boolean {
    if (now - this.backoff.from < this.backoff.wait) return false;
    return now - this.since >= (results >= SETTLING.results ? SETTLING.least : SETTLING.most);
  }

  /** The share of the usual room that a step up may use. */
  caution(now: Micros): number {
    return now - this.room.setAt < CAUTION.lasts ? this.room.share : 1;
  }

  wantsRetry(now: Micros, workMs: number, calmMs: number): boolean {
    const whileStrained = this.failedRetries > 0 ? RETRY.longest : RETRY.whileStrained;
    const wait = workMs > STRAINED * calmMs ? whileStrained : RETRY.first * 2 ** this.failedRetries;
    return now - this.downgradedAt >= Math.min(wait, RETRY.longest);
  }

  /** Whether the hope differs from the estimate by more than noise would make it. */
  isWorthRetrying(hopedMs: number, expectedMs: number): boolean {
    return hopedMs * EASING < expectedMs;
  }

  upgraded(now: Micros): void {
    this.tried = { at: now, wasRetry: false };
  }

  retried(now: Micros): void {
    this.tried = { at: now, wasRetry: true };
  }

  /** `wasMarginal` says that most results of the plan that is left were on time. */
  downgraded(now: Micros, wasMarginal: boolean): void {
    const { tried } = this;
    if (this.isOnTrial(now)) {
      const earlier = now - this.backoff.from < BACKOFF.forgottenAfter ? this.backoff.wait : 0;
      this.backoff = { wait: Math.min(BACKOFF.longest, Math.max(BACKOFF.first, 2 * earlier)), from: now };
    }
    this.tried = undefined;
    this.downgradedAt = now;
    if (tried)
      this.failedUpgrades = now - tried.at > TRIAL ? 0 : this.failedUpgrades + (tried.wasRetry ? 0 : 1);
    if (wasMarginal && this.caution(now) === 1) {
      this.room = { share: CAUTION.step, setAt: now };
      if (!tried?.wasRetry) return;
    }
    if (!tried) return;
    if (now - tried.at > TRIAL) this.failedRetries = 0;
    else if (tried.wasRetry) this.failedRetries++;
    else this.room = { share: Math.max(CAUTION.least, this.caution(now) * CAUTION.step), setAt: now };
  }
}
