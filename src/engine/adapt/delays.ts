import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";

/** Of results this close together only the slowest counts, so that one stall is not a thousand misses. */
const SLOT = 10 * MILLISECOND;
const MOST_SLOTS = 400;
const MARGIN_SPAN = 2.5 * SECOND;
const LEAST_SLOTS = 8;
/** The tail leaves out this many of the slowest, which a stall may have hit. */
const STRAYS = 2;
/** A backlog from before a switch gets this long to drain. */
const GRACE = 500 * MILLISECOND;
const RECENT = { slots: 60, spells: 4 };
/** Just over 1% of the slots. A plan that is late more often than that does not hold the goal. */
const MOST_SPELLS = 5;
/** Two amounts of work must differ by this factor to show how the margin grows. */
const APART = 1.4;
const MOST_GAIN = 1.5;
const LASTING = 5;
const DRAINING = 0.98;

interface Slot {
  readonly at: Micros;
  delayMs: number;
  readonly workMs: number;
  /** Whether a sensor missed an object about then. */
  hasLoss?: boolean;
  /** Whether some end's latest result was late, though the slot's own may be on time. */
  isBehind: boolean;
}

/** What results take beyond the operators' own time: waits in fusions, other processes, the collector. */
export interface Margin {
  /** The operators' time that it was measured beside. */
  readonly workMs: number;
  readonly usualMs: number;
  /** How much that grows for each millisecond more of theirs, as where a fusion waits out its inputs' skew. */
  readonly gain: number;
  /** What slow results take beyond usual ones. */
  readonly tailMs: number;
}

export const NO_MARGIN: Margin = { workMs: 0, usualMs: 0, gain: 0, tailMs: 0 };

/** The delays of the results of the plan that runs. */
export class Delays {
  limitMs = Infinity;
  lastMs = 0;
  /** By end, since a prompt result at one must not hide the late ones at another. */
  private readonly lateRuns: number[] = [];
  private slots: Slot[] = [];
  /** By end, its last few slots. */
  private latest: { readonly at: Micros; delayMs: number }[][] = [];
  private since: Micros = -Infinity;
  private lastAt: Micros = -Infinity;
  private lateAt: Micros = -Infinity;
  private margin = NO_MARGIN;
  /** An earlier margin, beside different work. */
  private reference: Margin | undefined;
  private gain = 0;

  get count(): number {
    return this.slots.length;
  }

  /** How many of the latest results in a row were late, whichever plan they began under. */
  get lateRun(): number {
    return this.lateRuns.reduce((longest, run) => Math.max(longest, run), 0);
  }

  /** Whether results are late again and again. A stall and its backlog count once, even if other ends are on time meanwhile. */
  get oftenLate(): boolean {
    return (
      this.spellsIn(this.slots.slice(-RECENT.slots)) >= RECENT.spells ||
      this.spellsIn(this.slots) >= MOST_SPELLS
    );
  }

  /** Whether all of an end's latest results were late, and no backlog is draining. */
  get staysLate(): boolean {
    return this.latest.some((slots) => {
      const delays = slots.map(({ delayMs }) => delayMs);
      const isDraining = delays.every(
        (delayMs, index) => delayMs < DRAINING * (delays[index - 1] ?? Infinity),
      );
      return delays.length === LASTING && Math.min(...delays) > this.limitMs && !isDraining;
    });
  }

  /** Whether they have been late more than once since the plan began. */
  get lateTwice(): boolean {
    return this.spellsIn(this.slots) >= 2;
  }

  /** An object that a sensor missed, because the process was busy, is as bad as a late one. */
  addLoss(): void {
    const last = this.slots.at(-1);
    if (last) last.hasLoss = true;
  }

  restart(now: Micros): void {
    if (this.slots.length >= LEAST_SLOTS && this.margin.workMs > 0) this.reference = this.margin;
    this.since = now;
    this.slots = [];
    this.latest = [];
  }

  /** After a move, how the margin grew with the work in the old places says nothing. */
  startAfresh(now: Micros): void {
    this.restart(now);
    this.reference = undefined;
    this.gain = 0;
  }

  add(end: number, delayMs: number, workMs: number, now: Micros): void {
    const isLate = delayMs > this.limitMs;
    const isNew = now - this.lastAt >= SLOT;
    if (isNew) this.lastAt = now;
    this.lastMs = isNew ? delayMs : Math.max(this.lastMs, delayMs);
    const run = this.lateRuns[end] ?? 0;
    this.lateRuns[end] = isLate ? run + (isNew || run === 0 ? 1 : 0) : 0;
    const last = this.slots.at(-1);
    if (!last && now - this.since < GRACE && (isLate || now - delayMs * MILLISECOND < this.since)) return;
    if (isLate) this.lateAt = now;
    if (last && !isNew) {
      last.delayMs = Math.max(last.delayMs, delayMs);
      last.isBehind ||= isLate;
    } else {
      // An end that has gone silent since its late result is not draining a backlog.
      const isBehind = isLate || (now - this.lateAt < GRACE && this.lateRun > 0);
      if (this.slots.push({ at: now, delayMs, workMs, isBehind }) > MOST_SLOTS) this.slots.shift();
    }
    const own = this.latest[end] ?? [];
    this.latest[end] = own;
    const ownLast = own.at(-1);
    if (ownLast && now - ownLast.at < SLOT) ownLast.delayMs = Math.max(ownLast.delayMs, delayMs);
    else if (own.push({ at: now, delayMs }) > LASTING) own.shift();
  }

  /** Until this plan has given enough results, it is the margin of the plan before. Leaves out the `newest`. */
  marginAt(now: Micros, newest: number): Margin {
    const slots = this.slots.slice(0, Math.max(0, this.slots.length - newest));
    if (slots.length < LEAST_SLOTS) return this.margin;
    const recent = slots.filter(
      ({ at }, index) => now - at < MARGIN_SPAN || index >= slots.length - LEAST_SLOTS,
    );
    const beyond = recent.map(({ delayMs, workMs }) => delayMs - workMs).sort((a, b) => a - b);
    const usualMs = beyond[beyond.length >> 1] as number;
    const workMs = recent.reduce((sum, slot) => sum + slot.workMs, 0) / recent.length;
    const { reference } = this;
    const isApart = reference && Math.max(workMs / reference.workMs, reference.workMs / workMs) >= APART;
    if (isApart) this.gain = Math.max(0, (usualMs - reference.usualMs) / (workMs - reference.workMs));
    // Less than nothing means that nodes overlap more than was thought, which goes with their time.
    const gain = workMs > 0 ? Math.min(this.gain, MOST_GAIN, usualMs / workMs) : 0;
    this.margin = { workMs, usualMs, gain, tailMs: (beyond.at(-1 - STRAYS) as number) - usualMs };
    return this.margin;
  }

  private spellsIn(slots: readonly Slot[]): number {
    const isLate = (slot: Slot | undefined): boolean => slot !== undefined && (slot.hasLoss || slot.isBehind);
    return slots.filter((slot, index) => isLate(slot) && !isLate(slots[index - 1])).length;
  }
}
