import type { Clock } from "../core/clock.ts";
import { Deque } from "../core/deque.ts";
import { assert } from "../core/errors.ts";
import type { Header, Inlet } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { FusionSettings, Input } from "../workflow/graph.ts";
import { COUNTED, type Entry } from "./entry.ts";
import { checkHeldValues, type HeldValues } from "./held-values.ts";
import { mayHold } from "./interpolate.ts";
import { KEPT_FOR_LATE_LEADS, LONGEST_CHAIN, MOST_HELD_BYTES, MOST_HELD_OBJECTS } from "./limits.ts";
import { isOverfull, LiveSchedule } from "./live.ts";
import { Matcher } from "./matcher.ts";
import { describeMismatch, isEarlyMismatch, isFinalMismatch } from "./mismatch.ts";
import type { FusionCounts, FusionOutput } from "./output.ts";
import { Side } from "./side.ts";
import { checkSnapshot, load, save } from "./snapshot.ts";
import type { FusionState } from "./state.ts";
import { Timeline } from "./timeline.ts";

export type { FusionCounts, FusionOutput } from "./output.ts";
export type { InputCounts } from "./side.ts";

/** Joins several inputs in time, by the rules in docs/fusion.md. */
export class Fusion {
  readonly inlets: readonly Inlet[];
  readonly counts: FusionCounts;
  private readonly state: FusionState;
  private readonly output: FusionOutput;
  private readonly lead: Side;
  private readonly others: readonly Side[];
  /** The other inputs, feedback aside. */
  private readonly forward: readonly Side[];
  /** A loop may call an inlet from within `output`. Such calls wait here until the work in hand is done. */
  private readonly postponed = new Deque<() => void>();
  private isBusy = false;
  private isClosed = false;

  /** A clock means that the input is live. */
  constructor(
    inputs: readonly Input[],
    settings: FusionSettings,
    output: FusionOutput,
    clock: Clock | undefined,
  ) {
    const isLive = clock !== undefined;
    const sides = inputs.map((input, index) => new Side(input, index, settings, isLive));
    const counts = { inputs: sides.map((side) => side.counts), fused: 0, unmatched: 0, cutShort: 0 };
    const matcher = new Matcher(sides, settings, output, counts, isLive);
    const waiting = new Timeline(COUNTED);
    const onDeadline = (): void => this.run(() => this.state.live?.expire());
    const live = clock && new LiveSchedule(sides, matcher, waiting, settings.wait, clock, onDeadline);
    this.state = { sides, counts, matcher, waiting, live, warned: new Set(), announced: -Infinity };
    this.counts = counts;
    this.output = output;
    this.lead = matcher.leadSide;
    this.others = sides.filter((side) => side !== this.lead);
    this.forward = this.others.filter((side) => side.rule !== "feedback");
    this.inlets = sides.map((side) => ({
      push: (value, header) => {
        // Recorded objects settle nothing until progress comes.
        if (isLive || this.isBusy) this.receiveAndSettle(side, value, header);
        else this.receive(side, value, header);
      },
      advance: (time) => this.run(() => this.advance(side, time)),
      rewind: (time) => this.run(() => this.rewind(side, time)),
      end: () => this.run(() => this.advance(side, Infinity)),
    }));
  }

  /** The least progress, not yet reached on its input, that could let a result leave. Infinity if none waits. */
  neededProgress(): Micros {
    const { live, matcher, waiting } = this.state;
    if (live !== undefined) return live.lanes.earliestAlarm();
    const first = waiting.first();
    if (first === undefined) return Infinity;
    return matcher.needs.isBlocked ? Math.min(...matcher.needs.missing) : first.time;
  }

  /** Plain data, with values and headers by reference. Not to be called from within `output`. */
  snapshot(): unknown {
    assert(!this.isBusy, "a fusion is saved between its inputs' calls");
    return save(this.state);
  }

  /** For a fusion that has had no objects. It sends nothing out. */
  restore(snapshot: unknown): void {
    assert(
      this.counts.inputs.every(({ received }) => received === 0),
      "only a new fusion is restored",
    );
    checkSnapshot(snapshot, this.state);
    load(snapshot, this.state);
    if (!this.isClosed) this.state.live?.setTimer();
  }

  heldValues(): HeldValues {
    const holders = this.others.filter((side) => side.holdsValues);
    return { version: 1, inputs: holders.map((side) => [side.name, side.newestValues()]) };
  }

  /** For a fusion that has had no objects. It sends nothing out. */
  adoptHeldValues(saved: unknown): void {
    checkHeldValues(saved);
    for (const [name, values] of saved.inputs) {
      const side = this.others.find((each) => each.name === name && each.holdsValues);
      // They come before all that this fusion will receive.
      for (const [index, held] of values.entries()) side?.adopt(held, index - values.length);
    }
  }

  close(): void {
    this.isClosed = true;
    this.state.live?.clearTimer();
  }

  private run(change: () => void): void {
    this.postponed.push(change);
    if (this.isBusy) return;
    this.isBusy = true;
    try {
      while (this.postponed.length > 0) {
        for (let next = this.postponed.shift(); next !== undefined; next = this.postponed.shift()) next();
        this.settle();
        this.conclude();
      }
    } finally {
      this.isBusy = false;
    }
    if (!this.isClosed) this.state.live?.setTimer();
  }

  private receiveAndSettle(side: Side, value: unknown, header: Header): void {
    this.run(() => this.receive(side, value, header));
  }

  private receive(side: Side, value: unknown, header: Header): void {
    const { live, matcher, waiting } = this.state;
    if (side.counts.received === 0) this.checkRotations(side, value);
    const entry = side.receive(value, header);
    if (side === this.lead) {
      waiting.insert(entry);
      matcher.admit(entry);
      live?.addLead(entry);
    } else {
      side.pool.add(entry);
      live?.noteObject(side, entry);
    }
    if (live !== undefined) this.keepWithinBounds(side, live);
  }

  /** A misspelt path would otherwise leave its member to be blended as plain numbers, with no word of it. */
  private checkRotations({ name, rotations }: Side, value: unknown): void {
    for (const rotation of rotations) {
      if (mayHold(value, rotation)) continue;
      const what = rotation.kind === "quaternions" ? "quaternion" : "angle";
      this.output.warn(
        `The first value of "${name}" has no ${what} at "${rotation.steps.join(".") || "."}". Check its \`${rotation.kind}\`.`,
      );
    }
  }

  private keepWithinBounds(side: Side, live: LiveSchedule): void {
    const held = side === this.lead ? this.state.waiting : side.pool.everything;
    while (isOverfull(side, held.size)) {
      const oldest = held.first() as Entry;
      if (side === this.lead) {
        live.hurry(oldest);
        live.settleAwake();
      } else if (oldest.time <= this.nextLeadTime() - side.window) {
        // It was kept only in case of a late lead object.
        side.release(oldest);
        continue;
      } else if (!side.overflow(oldest)) continue;
      if (!this.isFirstWarning(`full ${side.name}`)) continue;
      const limit = `${MOST_HELD_OBJECTS.toLocaleString("en")} objects or ${MOST_HELD_BYTES / 2 ** 20} MB`;
      const cost = side === this.lead ? "are settled with what is there" : "are dropped";
      this.output.warn(
        `"${side.name}" has filled its bound of ${limit}, so its oldest ${cost}. ` +
          "Another input is stalled or far behind, or the window is too wide for this rate.",
      );
    }
  }

  private advance(side: Side, time: Micros): void {
    if (side.doubtedProgress !== undefined && time < Infinity) {
      side.doubtedProgress = Math.max(side.doubtedProgress, time);
    } else if (time > side.progress) {
      side.doubtedProgress = undefined;
      side.progress = time;
      this.state.live?.noteProgress(side);
    }
  }

  private rewind(side: Side, time: Micros): void {
    const { state, lead } = this;
    if (side.progress === Infinity) return;
    // A feedback input's rewind is this fusion's own, and a doubted input's is part of a jump already dealt with.
    const isNewJump = side.rule !== "feedback" && side.doubtedProgress === undefined;
    side.doubtedProgress = undefined;
    if (isNewJump || side === lead) {
      this.settleEverything();
      this.conclude();
    }
    if (side === lead) state.matcher.previousLeads?.times.clear();
    else for (const entry of side.pool.everything.allIn(time, Infinity)) side.release(entry);
    side.progress = time;
    state.live?.noteProgress(side);
    if (isNewJump) state.live?.doubtProgressAfter(time);
    // Results carry the lead's times, so no other input's jump takes them back.
    if (side !== lead || time >= state.announced) return;
    state.announced = time;
    this.output.rewind(time);
  }

  private settleEverything(): void {
    const { live, waiting, matcher } = this.state;
    for (const lead of waiting.allIn(-Infinity, Infinity)) {
      if (live !== undefined) live.hurry(lead);
      else if (matcher.settle(lead, "none")) waiting.noteRemoval();
    }
    live?.settleAwake();
  }

  private settle(): void {
    const { live, waiting, matcher } = this.state;
    if (live !== undefined) {
      live.settleAwake();
      return;
    }
    for (let lead = waiting.first(); lead && matcher.settle(lead, "all"); lead = waiting.first()) {
      waiting.noteRemoval();
    }
  }

  /** The earliest time that a result could still have. */
  private nextLeadTime(): Micros {
    return Math.min(this.lead.progress, this.state.waiting.first()?.time ?? Infinity);
  }

  /** Forgets what is of no more use, and passes on progress, warnings and the end. */
  private conclude(): void {
    const { state, forward, output } = this;
    const { live, matcher } = state;
    const nextLeadTime = this.nextLeadTime();
    const horizon = live === undefined ? nextLeadTime : nextLeadTime - KEPT_FOR_LATE_LEADS;
    for (const side of this.others) side.forgetBefore(horizon);
    matcher.previousLeads?.forgetBefore(horizon);
    if (state.announced === Infinity) return;

    if (matcher.unique?.hasMetLimit && this.isFirstWarning("chain")) {
      output.warn(
        `\`match: unique\` met a chain of over ${LONGEST_CHAIN.toLocaleString("en")} lead objects, each outbid ` +
          "by the next, and looked no further. Results along that chain may differ from the exact ones.",
      );
    }
    if (live !== undefined) this.warnOfMismatch("early mismatch", isEarlyMismatch);
    let progress = nextLeadTime;
    // With the lead over, any progress is true. Following the other inputs keeps it a real time.
    if (progress === Infinity) for (const side of forward) progress = Math.min(progress, side.progress);
    if (progress <= state.announced) return;
    state.announced = progress;
    if (progress < Infinity) {
      output.advance(progress);
      return;
    }
    this.warnOfMismatch("mismatch", isFinalMismatch);
    this.close();
    output.end();
  }

  private warnOfMismatch(warning: string, isMismatch: (lead: Side, side: Side) => boolean): void {
    const { lead, forward, state } = this;
    if (state.warned.has(warning) || !forward.some((side) => isMismatch(lead, side))) return;
    state.warned.add(warning);
    const sides = forward.filter((side) => isMismatch(lead, side));
    this.output.warn(describeMismatch(lead, sides, state.live !== undefined));
  }

  private isFirstWarning(warning: string): boolean {
    const { warned } = this.state;
    return warned.size < warned.add(warning).size;
  }
}
