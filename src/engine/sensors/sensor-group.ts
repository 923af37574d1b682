import type { Cancel, Clock } from "../../core/clock.ts";
import { allOf, andThen, type Eventually, guarded } from "../../core/eventually.ts";
import { timingOf } from "../../core/operator.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Behavior } from "../../workflow/graph.ts";
import type { Mode } from "../task/environment.ts";
import type { Feed, FeedHost } from "./feed.ts";
import { LiveFeed } from "./live-feed.ts";
import { RecordedFeed } from "./recorded-feed.ts";
import type { SensorTask } from "./sensor-task.ts";

/** A node that waits on a stalled input may hide a later need of its own behind that one. */
const STALLED_TICK = 20 * MILLISECOND;

export interface SensorGroupOptions {
  readonly clock: Clock;
  readonly mode: Mode;
  /** For recorded sensors: how many times faster than real time. Beside a live sensor it is 1 if absent. */
  readonly pace?: number;
  /** What each node downstream waits for. Silent sensors' progress is sent when it gets there. */
  neededProgress(): Iterable<Micros>;

  /** A sensor could not open, or could not go on. The group stops, and what was sent may still drain. */
  onFailure(error: unknown, sensor: SensorTask): void;
}

/** The rest of a mesh, as one group of sensors sees it. */
export interface Outside {
  /** Progress is sent at least this often, since not all that other peers wait for is known here. */
  readonly tick: Micros;
  neededProgress(): Iterable<Micros>;
  /** How far the workflow's other sensors have come. Once the group's own have ended, its time follows theirs. */
  furthest(): Micros;
  mayEnd(): boolean;
}

/**
 * Runs sensors together.
 *
 * - It goes from `opening` to `running` at `begin`, is `held` during an edit, and has `ended` once every sensor has
 *   nothing more to send. Their outlets end together.
 * - A silent sensor does not tick. One timer is set, for the earliest progress that some node waits for.
 */
export class SensorGroup implements FeedHost {
  outside: Outside | undefined;
  isOpen = false;
  /** The opening, while that is under way. */
  settled: Eventually = undefined;
  private closing: Eventually = undefined;
  private readonly closed = new WeakSet<Feed>();
  /** Feeds that an edit has closed, whose last objects still wait. */
  private replaced: LiveFeed[] = [];
  private readonly options: SensorGroupOptions;
  private feeds: readonly Feed[];
  private readonly recorded: RecordedFeed | undefined;
  private state: "opening" | "running" | "held" | "ended" = "opening";
  private stopped = false;
  private waking = false;
  private settling = false;
  private alarm: { readonly at: Micros; readonly cancel: Cancel } | undefined;

  constructor(sensors: readonly SensorTask[], options: SensorGroupOptions) {
    this.options = options;
    const isRecorded = ({ operator, params }: SensorTask): boolean =>
      timingOf(operator, params) === "recorded";
    const startsNow = options.mode === "live";
    const playback = { pace: options.pace ?? (startsNow ? 1 : undefined), startsNow };
    this.recorded = sensors.some(isRecorded)
      ? new RecordedFeed(sensors.filter(isRecorded), playback, this)
      : undefined;
    const live = sensors.filter((sensor) => !isRecorded(sensor)).map((sensor) => new LiveFeed(sensor, this));
    this.feeds = this.recorded ? [...live, this.recorded] : live;
  }

  /** The share of recorded input that has been read, where that is known. */
  get share(): number | undefined {
    return this.recorded?.share;
  }

  /** Whether more objects may come. */
  get active(): boolean {
    return this.state !== "ended" && !this.feeds.every((feed) => feed.finished);
  }

  get hasBegun(): boolean {
    return this.state !== "opening";
  }

  /** Whether every sensor has sent its last. */
  get isExhausted(): boolean {
    return this.state !== "held" && this.hasBegun && this.feeds.every((feed) => feed.finished);
  }

  get sensors(): readonly SensorTask[] {
    return this.feeds.flatMap((feed) => feed.sensors);
  }

  private get live(): readonly LiveFeed[] {
    return this.feeds.filter((feed) => feed instanceof LiveFeed);
  }

  feedOf(sensor: SensorTask): Feed {
    return this.feeds.find((feed) => feed.sensors.includes(sensor)) as Feed;
  }

  setBehavior(sensor: SensorTask, behavior: Behavior): void {
    if (behavior === sensor.behavior || this.state === "ended") return;
    if (this.isOpen || this.settled) (this.feedOf(sensor) as Feed | undefined)?.setBehavior(sensor, behavior);
    else sensor.setBehavior(behavior);
  }

  /** Opens sockets and files. No object flows until `begin`. */
  open(): Eventually {
    const open = (feed: Feed): Eventually =>
      guarded(
        () => feed.open(),
        (error) => this.fail(error, feed.sensors[0] as SensorTask),
      );
    this.settled = andThen(allOf(this.feeds.map(open)), () => {
      this.isOpen = true;
    });
    return this.settled;
  }

  begin(): void {
    if (this.state !== "opening") return;
    this.releaseLive();
    this.recorded?.begin();
    this.wake();
  }

  /** Keeps objects and progress back, within the sensors' queue bounds, until the function that it returns is called. */
  hold(): () => void {
    this.begin();
    this.state = "held";
    const pressures = this.sensors.map((sensor) => sensor.environment.pressure);
    for (const pressure of pressures) pressure.hold();
    for (const feed of this.live) feed.hold();
    return () => {
      if (this.state === "held") this.releaseLive();
      for (const pressure of pressures) pressure.release();
      this.wake();
    };
  }

  /** While held, opens one more live sensor. If that fails, it is to be removed. */
  async add(sensor: SensorTask): Promise<void> {
    const feed = new LiveFeed(sensor, this);
    this.feeds = [...this.feeds, feed];
    await feed.open();
    this.isOpen = true;
    if (this.stopped) feed.finish();
  }

  /** While held, closes a live sensor. Its outlets do not end. */
  async remove(sensor: SensorTask): Promise<void> {
    const feed = this.live.find((each) => each.sensors.includes(sensor));
    this.feeds = this.feeds.filter((other) => other !== feed);
    if (feed) this.replaced.push(feed);
    await feed?.close();
  }

  /** Takes no more input, and ends the outlets. */
  stop(): void {
    this.stopped = true;
    for (const feed of this.feeds) feed.finish();
    this.begin();
  }

  close(): Eventually {
    this.state = "ended";
    this.alarm?.cancel();
    const open = this.feeds.filter((feed) => !this.closed.has(feed));
    for (const feed of open) this.closed.add(feed);
    if (open.length > 0) this.closing = allOf([this.closing, ...open.map((feed) => feed.close())]);
    const { closing } = this;
    void closing?.then(() => {
      if (this.closing === closing) this.closing = undefined;
    });
    return closing;
  }

  fail(error: unknown, sensor: SensorTask): void {
    if (this.state === "ended") return;
    this.options.onFailure(error, sensor);
    for (const feed of this.feeds) feed.finish();
  }

  usesTimeOfDay(): boolean {
    return this.feeds.some((feed) => feed.showsTimeOfDay);
  }

  wake(): void {
    if (this.waking || this.state !== "running") return;
    this.waking = true;
    this.options.clock.defer(() => {
      this.settle();
      this.waking = false;
      this.setAlarm();
      if (this.state === "running" && this.isExhausted && this.outside?.mayEnd() !== false) this.end();
    });
  }

  settle(): void {
    if (this.settling || this.state !== "running") return;
    this.settling = true;
    const now = this.options.clock.now();
    for (const feed of this.feeds) feed.catchUp(now);
    if (this.feeds.some((feed) => feed.finished)) this.carryFinishedAlong();
    this.settling = false;
  }

  private releaseLive(): void {
    this.state = "running";
    // Progress must not pass objects that another feed has yet to release.
    this.settling = true;
    for (const feed of [...this.replaced.splice(0), ...this.live]) feed.begin();
    this.settling = false;
  }

  /** Time goes on for a sensor that has ended, for as long as it does for any other. */
  private carryFinishedAlong(): void {
    const elsewhere = (this.isExhausted ? this.outside?.furthest() : undefined) ?? -Infinity;
    const furthest = Math.max(elsewhere, ...this.sensors.map((sensor) => sensor.progress));
    for (const feed of this.feeds) {
      if (feed.finished) for (const sensor of feed.sensors) sensor.ports.advance(furthest);
    }
  }

  private end(): void {
    this.settle();
    this.state = "ended";
    this.alarm?.cancel();
    for (const sensor of this.sensors) sensor.end();
  }

  private setAlarm(): void {
    const { clock, mode } = this.options;
    const tick = this.outside?.tick ?? Infinity;
    if (this.state !== "running" || mode === "recorded") return;
    let at = Math.min(clock.now() + tick, ...this.feeds.map((feed) => feed.nextDeadline()));
    for (const needed of [...this.options.neededProgress(), ...(this.outside?.neededProgress() ?? [])]) {
      if (needed === Infinity) continue;
      const reachedAt = Math.min(...this.feeds.map((feed) => feed.whenProgressReaches(needed)));
      at = Math.min(at, reachedAt === Infinity ? clock.now() + STALLED_TICK : reachedAt);
    }
    if (at >= (this.alarm?.at ?? Infinity)) return;
    this.alarm?.cancel();
    const ring = (): void => {
      this.alarm = undefined;
      this.wake();
    };
    this.alarm = { at, cancel: clock.at(at, ring) };
  }
}
