import type { Cancel, Clock } from "../core/clock.ts";
import type { Micros } from "../core/time.ts";
import { Deadlines } from "./deadlines.ts";
import type { Entry } from "./entry.ts";
import { type Lane, Lanes } from "./lanes.ts";
import {
  DEFAULT_OPTIONAL_WAIT,
  DEFAULT_WAIT,
  MOST_HELD_BYTES,
  MOST_HELD_OBJECTS,
  TIME_TO_FOLLOW_A_JUMP,
} from "./limits.ts";
import type { Matcher } from "./matcher.ts";
import type { Side } from "./side.ts";
import type { Timeline } from "./timeline.ts";

/** An input that is away has come back if it reaches `progress` by the clock time `by`. */
export interface Comeback {
  readonly progress: Micros;
  readonly by: Micros;
}

/** Decides when live lead objects are tried, and when they have waited long enough. */
export class LiveSchedule {
  readonly clock: Clock;
  readonly lanes: Lanes;
  readonly deadlines = new Deadlines();
  readonly optionalDeadlines = new Deadlines();
  readonly comebacks: (Comeback | undefined)[];
  /** When doubted progress is believed again, on the run's clock. */
  doubtEndsAt: Micros = Infinity;
  private readonly sides: readonly Side[];
  private readonly matcher: Matcher;
  private readonly waiting: Timeline;
  private readonly wait: Micros;
  private readonly optionalWait: Micros;
  private readonly hasOptional: boolean;
  private readonly onDeadline: () => void;
  private timerTime: Micros = Infinity;
  private cancelTimer: Cancel | undefined = undefined;

  constructor(
    sides: readonly Side[],
    matcher: Matcher,
    waiting: Timeline,
    wait: Micros | undefined,
    clock: Clock,
    onDeadline: () => void,
  ) {
    this.clock = clock;
    this.lanes = new Lanes(sides);
    this.comebacks = sides.map(() => undefined);
    this.sides = sides;
    this.matcher = matcher;
    this.waiting = waiting;
    this.wait = wait ?? DEFAULT_WAIT;
    this.optionalWait = wait ?? DEFAULT_OPTIONAL_WAIT;
    this.hasOptional = sides.some((side) => side.isOptional);
    this.onDeadline = onDeadline;
  }

  addLead(lead: Entry): void {
    const now = this.clock.now();
    const { size } = this.waiting;
    const lane = this.lanes.add(lead);
    if (lane.leads.first() === lead || this.matcher.unique !== undefined) this.lanes.wake(lane);
    this.deadlines.add(lead, now + this.wait, size);
    if (this.hasOptional) this.optionalDeadlines.add(lead, now + this.optionalWait, size);
  }

  noteObject(side: Side, entry: Entry): void {
    side.isAway = false;
    this.lanes.wakeByObject(side, entry.key);
  }

  noteProgress(side: Side): void {
    const comeback = side.isAway ? this.comebacks[side.index] : undefined;
    if (comeback && side.progress >= comeback.progress && this.clock.now() <= comeback.by)
      side.isAway = false;
    this.lanes.wakeByProgress(side);
  }

  /** Ends the wait of `lead`, and so of the earlier lead objects of its key. */
  hurry(lead: Entry): void {
    const lane = this.lanes.byKey.get(lead.key) as Lane;
    lane.overdue = Math.max(lane.overdue, lead.time);
    this.lanes.wake(lane);
  }

  /** Sensors that share a clock jump together, but tell of it one by one. */
  doubtProgressAfter(time: Micros): void {
    for (const side of this.sides) {
      if (side.rule === "feedback" || side.progress <= time || side.progress === Infinity) continue;
      side.doubtedProgress = side.progress;
      side.progress = -Infinity;
      this.doubtEndsAt = this.clock.now() + Math.min(TIME_TO_FOLLOW_A_JUMP, this.wait);
    }
  }

  expire(): void {
    const now = this.clock.now();
    if (now >= this.doubtEndsAt) this.endDoubt();
    for (let lead = this.deadlines.takeDue(now); lead; lead = this.deadlines.takeDue(now)) this.hurry(lead);
    for (let lead = this.optionalDeadlines.takeDue(now); lead; lead = this.optionalDeadlines.takeDue(now)) {
      const lane = this.lanes.byKey.get(lead.key) as Lane;
      lane.optionalOverdue = Math.max(lane.optionalOverdue, lead.time);
      this.lanes.wake(lane);
    }
  }

  settleAwake(): void {
    const { lanes, matcher } = this;
    for (let lane = lanes.nextAwake(); lane !== undefined; lane = lanes.nextAwake()) {
      const lead = lane.leads.first() as Entry;
      const { time } = lead;
      const patience = time <= lane.overdue ? "none" : time <= lane.optionalOverdue ? "required" : "all";
      const fusedBefore = matcher.leadSide.counts.used;
      if (!matcher.settle(lead, patience)) {
        lanes.park(lane, time, matcher.needs.missing);
        continue;
      }
      this.waiting.noteRemoval();
      lanes.shift(lane);
      if (matcher.needs.isCutShort && matcher.leadSide.counts.used > fusedBefore) {
        this.noteAbsences(time <= lane.optionalOverdue);
      }
    }
  }

  /** A timer that is too early is left to ring, which is cheaper than moving it for each lead object. */
  setTimer(): void {
    const time = Math.min(this.deadlines.next(), this.optionalDeadlines.next(), this.doubtEndsAt);
    if (time >= this.timerTime) return;
    this.clearTimer();
    this.timerTime = time;
    this.cancelTimer = this.clock.at(time, () => {
      this.timerTime = Infinity;
      this.cancelTimer = undefined;
      this.onDeadline();
    });
  }

  clearTimer(): void {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    this.timerTime = Infinity;
  }

  private endDoubt(): void {
    this.doubtEndsAt = Infinity;
    for (const side of this.sides) {
      if (side.doubtedProgress === undefined) continue;
      side.progress = side.doubtedProgress;
      side.doubtedProgress = undefined;
      this.noteProgress(side);
    }
  }

  /** After a result that left without some optional input's progress. */
  private noteAbsences(isOverdue: boolean): void {
    const now = this.clock.now();
    for (const { side, needed } of this.matcher.solos) {
      if (!side.isOptional || side.progress >= needed) continue;
      if (side.isAway) {
        if (now > (this.comebacks[side.index]?.by ?? -Infinity)) {
          this.comebacks[side.index] = { progress: needed, by: now + this.optionalWait };
        }
      } else if (isOverdue) {
        side.isAway = true;
        this.comebacks[side.index] = undefined;
        this.lanes.wakeAll();
      }
    }
  }
}

export function isOverfull(side: Side, objects: number): boolean {
  return objects > MOST_HELD_OBJECTS || (side.bytes > MOST_HELD_BYTES && objects > 1);
}
