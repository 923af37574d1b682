import { Heap } from "../core/heap.ts";
import type { Micros } from "../core/time.ts";
import { COUNTED, type Entry, precedes } from "./entry.ts";
import type { Side } from "./side.ts";
import { Timeline } from "./timeline.ts";

/** The waiting lead objects of one key. Only the first can be settled. */
export interface Lane {
  readonly key: string | undefined;
  readonly leads: Timeline;
  /** By input, the progress at which to try the first lead object again, or Infinity. */
  readonly alarms: Micros[];
  /** By input, whether a new object could spare it that wait. */
  readonly listens: boolean[];
  /** Lead objects up to these times wait no longer for optional inputs, or for any. */
  optionalOverdue: Micros;
  overdue: Micros;
  /** Its first lead object, while the lane is queued for another try. */
  queuedAs: Entry | undefined;
}

interface Alarm {
  readonly lane: Lane;
  readonly time: Micros;
}

const SPARE_ALARMS = 256;

/** Knows which keys are worth another try, so that one key neither holds up the others nor costs them time. */
export class Lanes {
  readonly byKey = new Map<string | undefined, Lane>();
  private readonly sides: readonly Side[];
  /** By input. An alarm that its lane has since changed is dropped when it comes to the top. */
  private readonly alarms: Heap<Alarm>[];
  private readonly listeners: Set<Lane>[];
  private readonly queue = new Heap<Entry>(precedes);

  constructor(sides: readonly Side[]) {
    this.sides = sides;
    this.alarms = sides.map(() => new Heap((a, b) => a.time < b.time));
    this.listeners = sides.map(() => new Set());
  }

  add(lead: Entry): Lane {
    let lane = this.byKey.get(lead.key);
    if (lane === undefined) {
      lane = {
        key: lead.key,
        leads: new Timeline(COUNTED),
        alarms: this.sides.map(() => Infinity),
        listens: this.sides.map(() => false),
        optionalOverdue: -Infinity,
        overdue: -Infinity,
        queuedAs: undefined,
      };
      this.byKey.set(lead.key, lane);
    }
    lane.leads.insert(lead);
    return lane;
  }

  /** Call once the lane's first lead object is settled. */
  shift(lane: Lane): void {
    lane.leads.noteRemoval();
    if (lane.leads.size > 0) {
      this.wake(lane);
      return;
    }
    for (const side of this.sides) this.setAlarm(lane, side.index, Infinity, false);
    this.byKey.delete(lane.key);
  }

  park(lane: Lane, time: Micros, missing: Float64Array): void {
    for (const { index, progress, rule } of this.sides) {
      const needed = missing[index] as number;
      const mayShorten = needed > time && needed < Infinity && rule !== "latest" && rule !== "between";
      // No object settles a lead before its input has reached the lead's time, so until then none is heeded.
      if (mayShorten && progress < time) this.setAlarm(lane, index, time, false);
      else this.setAlarm(lane, index, needed, mayShorten);
    }
  }

  setAlarm(lane: Lane, index: number, time: Micros, listens: boolean): void {
    if (lane.alarms[index] !== time) {
      lane.alarms[index] = time;
      if (time < Infinity) this.addAlarm(index, { lane, time });
    }
    if (lane.listens[index] === listens) return;
    lane.listens[index] = listens;
    if (listens) this.listeners[index]?.add(lane);
    else this.listeners[index]?.delete(lane);
  }

  wake(lane: Lane | undefined): void {
    const first = lane?.leads.first();
    if (lane === undefined || first === undefined || lane.queuedAs === first) return;
    lane.queuedAs = first;
    this.queue.push(first);
  }

  wakeAll(): void {
    for (const lane of this.byKey.values()) this.wake(lane);
  }

  wakeByObject(side: Side, key: string | undefined): void {
    if (key === undefined) {
      for (const lane of this.listeners[side.index] as Set<Lane>) this.wake(lane);
    } else {
      this.wake(this.byKey.get(key));
      this.wake(this.byKey.get(undefined));
    }
  }

  wakeByProgress({ index, progress }: Side): void {
    for (let alarm = this.nextAlarm(index); alarm && alarm.time <= progress; alarm = this.nextAlarm(index)) {
      alarm.lane.alarms[index] = Infinity;
      this.wake(alarm.lane);
    }
  }

  /** The woken lane with the earliest lead object. */
  nextAwake(): Lane | undefined {
    for (let lead = this.queue.pop(); lead !== undefined; lead = this.queue.pop()) {
      const lane = this.byKey.get(lead.key);
      if (lane?.queuedAs !== lead) continue;
      lane.queuedAs = undefined;
      return lane;
    }
    return undefined;
  }

  earliestAlarm(): Micros {
    let earliest = Infinity;
    for (const { index } of this.sides)
      earliest = Math.min(earliest, this.nextAlarm(index)?.time ?? Infinity);
    return earliest;
  }

  private addAlarm(index: number, alarm: Alarm): void {
    const alarms = this.alarms[index] as Heap<Alarm>;
    alarms.push(alarm);
    if (alarms.size < 2 * this.byKey.size + SPARE_ALARMS) return;
    // Changed alarms pile up beneath the top while an input stalls.
    alarms.clear();
    for (const lane of this.byKey.values()) {
      const time = lane.alarms[index] as Micros;
      if (time < Infinity) alarms.push({ lane, time });
    }
  }

  private nextAlarm(index: number): Alarm | undefined {
    const alarms = this.alarms[index] as Heap<Alarm>;
    for (let alarm = alarms.peek(); alarm !== undefined; alarm = alarms.peek()) {
      if (alarm.lane.alarms[index] === alarm.time) return alarm;
      alarms.pop();
    }
    return undefined;
  }
}
