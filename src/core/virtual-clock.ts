import type { Cancel, Clock } from "./clock.ts";
import { Heap } from "./heap.ts";
import type { Micros } from "./time.ts";

interface Appointment {
  readonly time: Micros;
  readonly order: number;
  callback: (() => void) | undefined;
}

/** A clock that moves only when told to. Callbacks run by time, then in the order they were set. */
export class VirtualClock implements Clock {
  private readonly agenda = new Heap<Appointment>((a, b) =>
    a.time === b.time ? a.order < b.order : a.time < b.time,
  );
  private time: Micros;
  private appointments = 0;

  constructor(start: Micros = 0) {
    this.time = start;
  }

  now(): Micros {
    return this.time;
  }

  at(time: Micros, callback: () => void): Cancel {
    const order = this.appointments++;
    const appointment: Appointment = { time: Math.max(Math.ceil(time), this.time), order, callback };
    this.agenda.push(appointment);
    return () => {
      appointment.callback = undefined;
    };
  }

  defer(callback: () => void): void {
    this.at(this.time, callback);
  }

  /** Runs the next callback that is due by `limit`, and says whether there was one. */
  step(limit: Micros = Infinity): boolean {
    for (let next = this.agenda.peek(); next && next.time <= limit; next = this.agenda.peek()) {
      this.agenda.pop();
      if (!next.callback) continue;
      this.time = next.time;
      next.callback();
      return true;
    }
    return false;
  }

  /** Runs all that is due by `time`. Promises do not settle meanwhile: await between steps for that. */
  advanceTo(time: Micros): void {
    while (this.step(time));
    this.time = Math.max(this.time, time);
  }
}
