import { fromWallTime, SAME_CLOCK } from "../../core/clock.ts";
import { andThen, type Eventually, guarded } from "../../core/eventually.ts";
import { type Timing, timingOf } from "../../core/operator.ts";
import { sizeOf } from "../../core/size.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Behavior } from "../../workflow/graph.ts";
import { needsReopening } from "../task/params-change.ts";
import { type Feed, type FeedHost, OBJECTS_PER_PROGRESS } from "./feed.ts";
import { liveContextOf } from "./live-context.ts";
import type { SensorTask } from "./sensor-task.ts";
import { Silence } from "./silence.ts";
import { StampGuard } from "./stamp-guard.ts";

const DEFAULT_LATENESS = 100 * MILLISECOND;

/** Runs a sensor that emits by itself, and keeps its progress moving while it is silent. */
export class LiveFeed implements Feed {
  readonly sensors: readonly SensorTask[];
  finished = false;
  private readonly sensor: SensorTask;
  private readonly host: FeedHost;
  private readonly timing: Timing;
  private readonly guard: StampGuard | undefined;
  private readonly silence: Silence;
  private readonly stampLateness: Micros;
  private bringsStamps: boolean;
  /** What is emitted while nodes are opening, before the run begins or during a reload. */
  private early: (() => void)[] | undefined = [];
  private opening = 0;
  private reopening: Eventually = undefined;
  private newest: Micros = -Infinity;
  private sinceProgress = 0;
  private recentNow: Micros = 0;
  private readonly whileBlocked = { objects: 0, bytes: 0 };

  constructor(sensor: SensorTask, host: FeedHost) {
    this.sensor = sensor;
    this.sensors = [sensor];
    this.host = host;
    this.timing = timingOf(sensor.operator, sensor.params);
    const { lateness } = sensor.params;
    this.stampLateness = typeof lateness === "number" ? lateness : DEFAULT_LATENESS;
    this.bringsStamps = this.timing === "stamped";
    this.guard = this.timing === "stamped" ? this.createGuard() : undefined;
    this.silence = new Silence(sensor.clock, () => host.wake());
  }

  get showsTimeOfDay(): boolean {
    return this.timing === "arrival" || Math.abs(this.guard?.offset ?? Infinity) < SAME_CLOCK;
  }

  /** Objects that are stamped on arrival cannot be late. */
  private get lateness(): Micros {
    return this.bringsStamps ? this.stampLateness : 0;
  }

  open(): Eventually {
    const opening = ++this.opening;
    // What an operator does after it was closed is of no account.
    const current = (): boolean => opening === this.opening;
    const { sensor } = this;
    const calls = {
      emit: (value: unknown, time?: Micros, port?: string) => !current() || this.emit(value, time, port),
      ready: () => this.ready(),
      end: () => (current() ? this.finish() : undefined),
    };
    const context = liveContextOf(sensor.createContext(), calls, () => sensor.memory);
    const { adopt } = sensor;
    sensor.adopt = undefined;
    return adopt
      ? adopt(context, (...object) => void this.emit(...object))
      : sensor.operator.listen?.(context);
  }

  /** Keeps back what is emitted until the next `begin`. */
  hold(): void {
    this.early ??= [];
  }

  begin(): void {
    const { early } = this;
    this.early = undefined;
    for (const emit of early ?? []) emit();
  }

  /** Rare cases have methods of their own, since V8 inlines only so much code into a caller's loop. */
  emit(value: unknown, time?: Micros, port?: string, arrivedAt?: Micros): boolean {
    if (this.finished || value === undefined) return true;
    if (time !== undefined && !(Math.abs(time) <= Number.MAX_SAFE_INTEGER)) this.dropForBadTime(time);
    else if (this.timing === "driven") this.emitDriven(value, time, port);
    else this.emitArrived(value, time, port, arrivedAt);
    if (this.sinceProgress++ === 0) this.host.wake();
    else if (this.sinceProgress > OBJECTS_PER_PROGRESS) this.host.settle();
    if (this.bringsStamps) this.noteHeard();
    return !this.sensor.environment.pressure.full;
  }

  ready(): Promise<void> {
    return new Promise((resolve) => this.sensor.environment.pressure.whenRelieved(resolve));
  }

  setBehavior(_sensor: SensorTask, behavior: Behavior): void {
    const { sensor } = this;
    const reopens = !this.finished && needsReopening(sensor.operator, sensor.params, behavior.params);
    sensor.setBehavior(behavior);
    if (!reopens) return;
    const cycle = (): Eventually => {
      this.opening++;
      sensor.memory.position = undefined;
      return andThen(sensor.close(), () => (this.finished ? undefined : this.open()));
    };
    this.reopening = andThen(this.reopening, () => guarded(cycle, (error) => sensor.log.fail(error)));
  }

  finish(): void {
    if (this.finished) return;
    this.finished = true;
    if (this.early) this.early.push(() => this.guard?.end());
    else this.guard?.end();
    this.host.wake();
  }

  close(): Eventually {
    this.finish();
    return andThen(this.reopening, () => this.sensor.close());
  }

  catchUp(now: Micros): void {
    this.sinceProgress = 0;
    this.guard?.review(now);
    const offset = this.offset();
    this.sensor.ports.advance(offset === undefined ? this.newest : this.progressAt(now, offset));
  }

  whenProgressReaches(time: Micros): Micros {
    const offset = this.offset();
    return offset === undefined || time <= this.sensor.progress || this.silence.paused
      ? Infinity
      : Math.ceil(time + this.lateness - offset);
  }

  nextDeadline(): Micros {
    return this.guard?.deadline ?? Infinity;
  }

  /** The sensor's time less ours. One that has yet to speak is presumed to share the others' clock. */
  private offset(): Micros | undefined {
    if (this.timing === "driven") return undefined;
    if (!this.guard) return 0;
    return this.guard.offset ?? (this.host.usesTimeOfDay() ? 0 : undefined);
  }

  private progressAt(now: Micros, offset: Micros): Micros {
    const byClock = (instant: Micros): Micros => Math.floor(instant + offset) - this.lateness;
    const newest = this.guard?.newest ?? this.newest;
    if (!this.bringsStamps || byClock(now) <= newest) return byClock(now);
    return Math.max(newest - this.lateness, byClock(this.silence.heardUntil(now)));
  }

  private noteHeard(): void {
    const { silence } = this;
    const { pressure } = this.sensor.environment;
    silence.break();
    if (silence.paused || !pressure.full) return;
    silence.paused = true;
    pressure.whenRelieved(() => {
      silence.paused = false;
      this.guard?.excuseSilence(this.sensor.clock.now());
      this.host.wake();
    });
  }

  private emitArrived(value: unknown, time?: Micros, port?: string, arrivedAt?: Micros): void {
    if (!this.hasRoomFor(value)) return;
    const now = Math.max(arrivedAt ?? this.sensor.clock.now(), this.sensor.notBefore);
    if (this.early) this.early.push(() => this.emitLive(value, time, port, now));
    else this.emitLive(value, time, port, now);
  }

  private emitLive(value: unknown, time: Micros | undefined, port: string | undefined, now: Micros): void {
    if (time !== undefined) this.bringsStamps = true;
    const given = this.guard && time !== undefined ? fromWallTime(time, this.sensor.clock) : time;
    const stamp = Math.floor(given ?? now + (this.guard?.offset ?? 0));
    this.newest = stamp;
    if (this.guard) this.guard.offer({ value, time: stamp, port, arrivedAt: now });
    else this.sensor.send(value, stamp, now, port);
  }

  private emitDriven(value: unknown, time: Micros | undefined, port: string | undefined): void {
    const { sensor } = this;
    if (time === undefined || Math.floor(time) < this.newest) {
      this.dropForDisorder(time);
      return;
    }
    this.newest = Math.floor(time);
    if (this.sinceProgress === 0) this.recentNow = sensor.clock.now();
    if (this.early) this.sendWhenBegun(value, this.newest, port);
    else sensor.send(value, this.newest, this.recentNow, port);
  }

  private dropForBadTime(time: unknown): void {
    this.sensor.log.drop("bad-time", `${String(time)} is not a time in microseconds.`);
  }

  private dropForDisorder(time: Micros | undefined): void {
    const what = time === undefined ? "has no time" : `has the time ${time}, which is before ${this.newest}`;
    const rule = "Input that is not live needs times that never fall.";
    this.sensor.log.drop("out-of-order", `An object ${what}. ${rule}`);
  }

  private sendWhenBegun(value: unknown, time: Micros, port: string | undefined): void {
    this.early?.push(() => this.sensor.send(value, time, this.recentNow, port));
  }

  /** A sensor that cannot pause, such as a UDP socket, may overrun a `block` queue by its own queue's bound. */
  private hasRoomFor(value: unknown): boolean {
    const { whileBlocked, sensor } = this;
    if (!sensor.environment.pressure.full) {
      whileBlocked.objects = whileBlocked.bytes = 0;
      return true;
    }
    whileBlocked.bytes += sizeOf(value);
    if (++whileBlocked.objects <= sensor.node.queue.size && whileBlocked.bytes <= sensor.node.queue.bytes)
      return true;
    sensor.log.drop("blocked", "A queue that blocks is full, and this sensor cannot pause.");
    return false;
  }

  private createGuard(): StampGuard {
    const { sensor } = this;
    return new StampGuard(
      {
        get progress(): Micros {
          return sensor.progress;
        },
        accept: ({ value, time, arrivedAt, port }) => sensor.send(value, time, arrivedAt, port),
        rewind: (time) => sensor.ports.rewind(time),
        stray: (message) => sensor.log.drop("stray", message),
        warn: (message) => sensor.log.warn(message),
      },
      this.stampLateness,
    );
  }
}
