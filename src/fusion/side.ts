import { sizeOf } from "../core/size.ts";
import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { MatchRule } from "../workflow/definition.ts";
import type { FusionSettings, Input, Rotation } from "../workflow/graph.ts";
import { COUNTED, createEntry, type Entry, WITHDRAWN } from "./entry.ts";
import type { HeldValue } from "./held-values.ts";
import { Pool } from "./pool.ts";

/** Always, received = used + unused + overflowed + held. */
export interface InputCounts {
  received: number;
  /** Part of at least one result. */
  used: number;
  /** Let go without being used. On the lead, these left by `unmatched`. */
  unused: number;
  /** Earlier than the input's progress. They are still matched where possible, and so counted again. */
  late: number;
  /** Let go unused, to stay within the bound on live input. */
  overflowed: number;
  /** Still held, and not used so far. */
  held: number;
}

const LEAST_WORTH_THINNING = 16;

/** One input of a fusion: how it is matched, how far it has come, and the objects held for it. */
export class Side {
  readonly name: string;
  readonly index: number;
  readonly rule: MatchRule | "feedback";
  readonly window: Micros;
  readonly isOptional: boolean;
  readonly rotations: readonly Rotation[];
  /** Matched together with the other joint inputs, not against the lead alone. */
  readonly isJoint: boolean;
  readonly pool = new Pool();
  readonly counts: InputCounts = { received: 0, used: 0, unused: 0, late: 0, overflowed: 0, held: 0 };
  /** Infinity once the input has ended. */
  progress: Micros = -Infinity;
  /** Its progress while another input's jump back puts that in doubt. `progress` is then -Infinity. */
  doubtedProgress: Micros | undefined = undefined;
  /** An optional input that missed its deadline, and is not waited for. */
  isAway = false;
  earliestTime: Micros = Infinity;
  latestTime: Micros = -Infinity;
  /** When the object with the latest time entered the workflow. */
  latestEnteredAt: Micros | undefined = undefined;
  /** The results that it had a part in. */
  matches = 0;
  /** Of the values held, on live input. */
  bytes = 0;
  /** How many objects the last thinning kept. */
  keptByThinning = 0;
  /** By key, the newest values of a `latest` or `feedback` input whose lead has ended, for the next run. */
  private readonly leftOver = new Map<string | undefined, HeldValue>();
  private readonly isLive: boolean;

  constructor(input: Input, index: number, settings: FusionSettings, isLive: boolean) {
    const isLead = index === settings.lead;
    const isAlone =
      input.optional || input.feedback || input.match !== undefined || input.window !== undefined;
    const rule = input.match ?? (settings.match as MatchRule);
    const isJointOnly = rule === "all" || rule === "unique";
    this.name = input.name;
    this.index = index;
    this.rule = input.feedback ? "feedback" : isAlone && isJointOnly ? "nearest" : rule;
    this.window = input.window ?? settings.window;
    this.isOptional = input.optional && !isLead;
    this.rotations = input.rotations ?? [];
    this.isJoint = !isLead && !isAlone && (isJointOnly || rule === "nearest");
    this.isLive = isLive;
  }

  receive(value: unknown, header: Header): Entry {
    const { counts } = this;
    const { time } = header;
    if (time < this.progress) counts.late++;
    if (time < this.earliestTime) this.earliestTime = time;
    if (time > this.latestTime) {
      this.latestTime = time;
      if (this.isLive) this.latestEnteredAt = header.enteredAt;
    }
    counts.held++;
    return this.hold(value, header, counts.received++);
  }

  hold(value: unknown, header: Header, order: number): Entry {
    const entry = createEntry(value, header, order);
    if (this.isLive) {
      entry.bytes = sizeOf(value);
      this.bytes += entry.bytes;
    }
    return entry;
  }

  use(entry: Entry): void {
    if (this.stopHolding(entry)) this.counts.used++;
  }

  release(entry: Entry): void {
    if (this.stopHolding(entry)) this.counts.unused++;
    if ((entry.flags & WITHDRAWN) === 0) this.pool.withdraw(entry);
    this.bytes -= entry.bytes;
    // The entry itself lingers until its timelines are swept.
    entry.value = undefined;
  }

  /** Says whether the object had not been used. */
  overflow(entry: Entry): boolean {
    const isLost = this.stopHolding(entry);
    if (isLost) this.counts.overflowed++;
    this.release(entry);
    return isLost;
  }

  /** Whether its newest value for each key is state, which outlives an edit or a restart. */
  get holdsValues(): boolean {
    return this.rule === "latest" || this.rule === "feedback";
  }

  /** Oldest first. */
  newestValues(): HeldValue[] {
    return [...this.noteNewest(new Map(this.leftOver)).values()];
  }

  /** Takes over a value from an earlier fusion, which has counted it. */
  adopt({ value, header }: HeldValue, order: number): void {
    const entry = this.hold(value, header, order);
    entry.flags |= COUNTED;
    this.pool.add(entry);
  }

  /** Lets go of what no lead object at or after `time` could match. */
  forgetBefore(time: Micros): void {
    const { everything } = this.pool;
    const limit = time - this.window;
    if (time === Infinity && this.holdsValues) this.noteNewest(this.leftOver);
    for (let entry = everything.first(); entry && entry.time <= limit; entry = everything.first()) {
      this.release(entry);
    }
    if (this.rule === "all" || this.rule === "unique" || this.rule === "between") return;
    if (everything.slotsBefore(time) > 2 * this.keptByThinning + LEAST_WORTH_THINNING) this.thinBefore(time);
  }

  /** Only the newest objects of each key can still be chosen, however wide the window. */
  private thinBefore(time: Micros): void {
    const past = this.pool.everything.allIn(-Infinity, time);
    const newest = new Map<string | undefined, Micros>();
    for (const entry of past) newest.set(entry.key, entry.time);
    this.keptByThinning = 0;
    for (const entry of past) {
      if (entry.time === newest.get(entry.key)) this.keptByThinning++;
      else this.release(entry);
    }
  }

  private noteNewest(byKey: Map<string | undefined, HeldValue>): Map<string | undefined, HeldValue> {
    for (const { key, value, header } of this.pool.everything.allIn(-Infinity, Infinity)) {
      byKey.delete(key);
      byKey.set(key, { value, header });
    }
    return byKey;
  }

  private stopHolding(entry: Entry): boolean {
    if ((entry.flags & COUNTED) !== 0) return false;
    entry.flags |= COUNTED;
    this.counts.held--;
    return true;
  }
}
