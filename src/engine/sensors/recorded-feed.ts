import type { Batch } from "../../core/context.ts";
import { allOf, andThen, type Eventually, guarded } from "../../core/eventually.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Behavior } from "../../workflow/graph.ts";
import { Cursor } from "./cursor.ts";
import { type Feed, type FeedHost, OBJECTS_PER_PROGRESS } from "./feed.ts";
import type { SensorTask } from "./sensor-task.ts";

/** After this long, signals, sockets and the progress bar get their turn. */
const LONGEST_TURN = 10 * MILLISECOND;
/** On a virtual clock no time passes, and a turn must end all the same. */
const MOST_OBJECTS_PER_TURN = 65_536;

export interface Playback {
  /** How many times faster than real time. Flat out if absent. */
  readonly pace: number | undefined;
  /** Whether times are moved to start now, to go with live sensors'. */
  readonly startsNow: boolean;
}

/** Plays all the recorded sensors as one stream in time order, so that none runs ahead and fills a fusion. */
export class RecordedFeed implements Feed {
  readonly sensors: readonly SensorTask[];
  finished = false;
  private readonly cursors: readonly Cursor[];
  private readonly host: FeedHost;
  private readonly playback: Playback;
  private readonly clock: SensorTask["clock"];
  /** The first row's time, and when it was played. */
  private start = { time: 0, at: 0 };
  private lastTime: Micros = -Infinity;
  private dueAt: Micros = Infinity;
  private sinceProgress = 0;
  private objectsPerReading = 1;

  constructor(sensors: readonly SensorTask[], playback: Playback, host: FeedHost) {
    this.sensors = sensors;
    this.cursors = sensors.map((sensor) => new Cursor(sensor));
    this.playback = playback;
    this.host = host;
    this.clock = (sensors[0] as SensorTask).clock;
  }

  get showsTimeOfDay(): boolean {
    return this.playback.startsNow;
  }

  /** The share of the input that has been read, where every sensor knows its own. */
  get share(): number | undefined {
    const total = this.cursors.reduce((sum, cursor) => sum + (cursor.share ?? Number.NaN), 0);
    return Number.isNaN(total) ? undefined : total / this.cursors.length;
  }

  open(): Eventually {
    return allOf(this.cursors.map((cursor) => this.refill(cursor)));
  }

  /** Between `open` and `begin`, shows a sensor's first rows. */
  preview(sensor: SensorTask, rows: number): Promise<Batch[]> {
    return (this.cursors[this.sensors.indexOf(sensor)] as Cursor).preview(rows);
  }

  begin(): void {
    this.start = { time: this.earliest().time, at: this.clock.now() };
    this.play();
  }

  catchUp(now: Micros): void {
    if (now >= this.dueAt) {
      this.dueAt = Infinity;
      this.play();
    }
    // A sensor that has run out follows the others, so that its timers fire for as long as the recording lasts.
    const next = this.earliest().time;
    const furthest = next === Infinity ? this.lastTime : next;
    const { pace } = this.playback;
    const playhead =
      pace === undefined ? Infinity : this.start.time + Math.floor((now - this.start.at) * pace);
    for (const { sensor, time } of this.cursors) {
      const unread = time === Infinity ? furthest : time;
      sensor.ports.advance(this.moved(Math.max(this.lastTime, Math.min(unread, playhead))));
    }
    this.sinceProgress = 0;
  }

  whenProgressReaches(time: Micros): Micros {
    const { pace, startsNow } = this.playback;
    if (pace === undefined || this.finished) return Infinity;
    if (this.sensors.every((sensor) => sensor.progress >= time)) return Infinity;
    // Rounding may leave moved progress a microsecond short at that very instant.
    return startsNow ? time + Math.ceil(1 / pace) + 1 : this.playedAt(time, pace);
  }

  nextDeadline(): Micros {
    return this.dueAt;
  }

  /** A reader is never started again, so only its adjustable parameters take effect. */
  setBehavior(sensor: SensorTask, behavior: Behavior): void {
    sensor.setBehavior(behavior);
  }

  finish(): void {
    this.finished = true;
    this.dueAt = Infinity;
    this.host.wake();
  }

  close(): Eventually {
    this.finish();
    return allOf(this.cursors.map((cursor) => cursor.close()));
  }

  private playedAt(time: Micros, pace: number): Micros {
    return this.start.at + Math.ceil((time - this.start.time) / pace);
  }

  private moved(time: Micros): Micros {
    const { pace = 1, startsNow } = this.playback;
    return startsNow ? this.start.at + Math.floor((time - this.start.time) / pace) : time;
  }

  private earliest(): Cursor {
    const { cursors } = this;
    let earliest = cursors[0] as Cursor;
    for (let index = 1; index < cursors.length; index++) {
      if ((cursors[index] as Cursor).time < earliest.time) earliest = cursors[index] as Cursor;
    }
    return earliest;
  }

  private refill(cursor: Cursor): Eventually {
    const read = (): Eventually => {
      while (cursor.needsRows) {
        const reading = cursor.readRows();
        if (reading) return reading.then(read);
      }
    };
    return guarded(read, (error) => this.host.fail(error, cursor.sensor));
  }

  private readonly playSoon = (): void => this.clock.defer(() => this.play());

  private play(): void {
    const turnStart = this.clock.now();
    let now = turnStart;
    for (let sent = 0; sent < MOST_OBJECTS_PER_TURN && now - turnStart < LONGEST_TURN; ) {
      for (let left = this.objectsPerReading; left > 0; left--, sent++) if (!this.playOne(now)) return;
      // The clock is read seldom where objects are quick, and after each one where they are slow.
      const before = now;
      now = this.clock.now();
      const quick = now - before < MILLISECOND;
      this.objectsPerReading = quick ? Math.min(2 * this.objectsPerReading, OBJECTS_PER_PROGRESS) : 1;
    }
    this.playSoon();
  }

  /** Sends the earliest row. False means that playing has stopped, and has arranged to go on if it can. */
  private playOne(now: Micros): boolean {
    const cursor = this.earliest();
    const { sensor, time, batch, index } = cursor;
    const { pace } = this.playback;
    const { pressure } = sensor.environment;
    if (this.finished || time === Infinity) {
      this.finish();
      return false;
    }
    if (pressure.full) {
      this.host.settle();
      pressure.whenRelieved(this.playSoon);
      return false;
    }
    const enteredAt = pace === undefined ? now : this.playedAt(time, pace);
    if (enteredAt > now) {
      this.dueAt = enteredAt;
      this.host.wake();
      return false;
    }
    this.lastTime = time;
    let hasRow = false;
    try {
      sensor.send(batch.values[index], this.moved(time), enteredAt, batch.ports?.[index]);
      hasRow = cursor.step();
    } catch (error) {
      this.host.fail(error, sensor);
      return false;
    }
    if (++this.sinceProgress >= OBJECTS_PER_PROGRESS || !hasRow) this.host.settle();
    const reading = hasRow ? undefined : this.refill(cursor);
    if (reading) void andThen(reading, this.playSoon);
    return !reading;
  }
}
