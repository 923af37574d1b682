import type { Cancel, Clock } from "../../core/clock.ts";
import { allOf, type Eventually, guarded } from "../../core/eventually.ts";
import { type SensorSpec, timingOf } from "../../core/operator.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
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
  /** Sends progress at least this often, for readers on other peers, whose needs are not known here. */
  readonly tick?: Micros;
  /** A sensor could not open, or could not go on. The group stops, and what was sent may still drain. */
  onFailure(error: unknown, sensor: SensorTask): void;
}

/** The mode of a whole workflow, wherever its sensors run. */
export function modeOf(nodes: readonly WorkflowNode[], pace?: number): Mode {
  const timings = nodes
    .filter((node) => node.operator?.role === "sensor")
    .map((node) => timingOf(node.operator as SensorSpec, (node.behaviors[0] as Behavior).params));
  if (timings.includes("arrival") || timings.includes("stamped")) return "live";
  return pace === undefined ? "recorded" : "paced";
}

/** Runs sensors together. Their outlets end together too, once the last has nothing more to send. */
export class SensorGroup implements FeedHost {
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

  private get sensors(): readonly SensorTask[] {
    return this.feeds.flatMap((feed) => feed.sensors);
  }

  private get live(): readonly LiveFeed[] {
    return this.feeds.filter((feed) => feed instanceof LiveFeed);
  }

  feedOf(sensor: SensorTask): Feed {
    return this.feeds.find((feed) => feed.sensors.includes(sensor)) as Feed;
  }

  /** Opens sockets and files. No object flows until `begin`. */
  open(): Eventually {
    const open = (feed: Feed): Eventually =>
      guarded(
        () => feed.open(),
        (error) => this.fail(error, feed.sensors[0] as SensorTask),
      );
    return allOf(this.feeds.map(open));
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
    if (this.stopped) feed.finish();
  }

  /** While held, closes a live sensor. Its outlets do not end. */
  async remove(sensor: SensorTask): Promise<void> {
    const feed = this.live.find((each) => each.sensors.includes(sensor));
    this.feeds = this.feeds.filter((other) => other !== feed);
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
    return allOf(this.feeds.map((feed) => feed.close()));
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
      if (this.state === "running" && this.feeds.every((feed) => feed.finished)) this.end();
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
    for (const feed of this.live) feed.begin();
    this.settling = false;
  }

  /** Time goes on for a sensor that has ended, for as long as it does for any other. */
  private carryFinishedAlong(): void {
    const furthest = Math.max(...this.sensors.map((sensor) => sensor.progress));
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
    const { clock, mode, tick = Infinity } = this.options;
    if (this.state !== "running" || mode === "recorded") return;
    let at = Math.min(clock.now() + tick, ...this.feeds.map((feed) => feed.nextDeadline()));
    for (const needed of this.options.neededProgress()) {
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
