import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { KeyRecord, KeyTable } from "./key-table.ts";

/** Follows the time that an operator has reached, and fires its keys' timers as that passes them. */
export class Timers {
  /** The latest time reached, by object or by progress. */
  reached: Micros = -Infinity;
  private readonly keys: KeyTable;
  private readonly isLive: boolean;
  private readonly onDue: (header: Header, time: Micros) => void;
  private firing = false;

  constructor(keys: KeyTable, isLive: boolean, onDue: Timers["onDue"]) {
    this.keys = keys;
    this.isLive = isLive;
    this.onDue = onDue;
  }

  set(header: Header, time: Micros | undefined): void {
    if (time !== undefined && !Number.isFinite(time)) throw new Error(`A timer cannot be set for ${time}`);
    if (time !== undefined && this.firing && time <= header.time) {
      throw new Error("onTimer may set the timer only for a later time");
    }
    this.keys.setTimer(header, time === undefined ? time : Math.max(Math.ceil(time), header.time));
  }

  advance(time: Micros): void {
    this.reached = Math.max(this.reached, time);
    for (let due = this.keys.takeDue(time); due; due = this.keys.takeDue(time)) this.fire(due);
  }

  /** On live input other keys may still have earlier objects to come, so only this key's timer is known due. */
  catchUpWith({ time, key }: Header): void {
    if (!this.isLive) {
      this.advance(time);
      return;
    }
    const record = this.keys.find(key);
    while (record?.timer !== undefined && record.timer <= time) this.fire(record);
  }

  rewind(time: Micros): void {
    if (time < this.reached) this.keys.shiftTimers(time - this.reached);
    this.reached = time;
  }

  private fire({ header, timer }: KeyRecord): void {
    this.keys.setTimer(header, undefined);
    this.firing = true;
    this.onDue(header, timer as Micros);
    this.firing = false;
  }
}
