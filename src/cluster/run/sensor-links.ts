import { timingOf } from "../../core/operator.ts";
import { sizeOf } from "../../core/size.ts";
import type { Micros } from "../../core/time.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import { Pressure } from "../../engine/channel/pressure.ts";
import type { Links } from "../../engine/run/peers.ts";
import type { SensorGroup } from "../../engine/sensors/sensor-group.ts";
import type { SensorTask } from "../../engine/sensors/sensor-task.ts";
import { ENTRY_BYTES } from "../channel/kept-entries.ts";
import type { Outbox } from "../channel/outbox.ts";
import { Outboxes } from "../channel/outboxes.ts";
import { SensorTimes } from "../channel/sensor-times.ts";
import { TICK } from "../membership/failure-detector.ts";
import { Takeover } from "../sources/takeover.ts";
import type { PeerId } from "../substrate.ts";
import type { LinksHost } from "./links-host.ts";
import type { Body } from "./messages.ts";
import type { RunContext } from "./run-context.ts";

/** How often a recorded sensor checks that it has not run too far ahead of those on other peers. */
const BYTES_PER_CHECK = 2 ** 20;

/** Joins sensors that run together to other peers: to the nodes that read them, and to the workflow's other sensors. */
export class SensorLinks implements Links {
  /** For a live sensor that may move. */
  takeover: Takeover | undefined;
  private readonly context: RunContext;
  private readonly group: SensorGroup;
  private readonly epoch: number;
  private readonly host: LinksHost;
  private readonly times: SensorTimes;
  private readonly senders = new Map<SensorTask, Outboxes>();
  /** Holding this pauses all the sensors. */
  private readonly ahead = new Pressure();
  private version: number;
  private bytes = 0;
  private newest: Micros = -Infinity;
  private checkAtBytes = BYTES_PER_CHECK;

  constructor(context: RunContext, group: SensorGroup, epoch: number, host: LinksHost) {
    this.context = context;
    this.group = group;
    this.epoch = epoch;
    this.host = host;
    this.times = new SensorTimes(context);
    this.version = context.run.version.serial;
    group.outside = {
      tick: 2 * TICK,
      neededProgress: () => this.outboxes.map(({ needed }) => needed),
      furthest: () => this.times.furthest,
      mayEnd: () => this.mayEnd(),
    };
  }

  get isLinked(): boolean {
    return this.outboxes.length > 0;
  }

  /** Whether the controller waits for something of it. */
  get isAwaited(): boolean {
    return this.group.isExhausted || !this.group.isOpen;
  }

  get outboxes(): Outbox[] {
    return [...this.senders.values()].flatMap(({ all }) => all);
  }

  rewire(): void {
    const { context, group, senders } = this;
    const sensors = group.sensors.filter((sensor) => context.run.tasks.find(sensor.name) === sensor);
    this.times.setOwn(sensors.map(({ name }) => name));
    this.ahead.setUpstream(sensors.map(({ environment }) => environment.pressure));
    for (const [sensor, outboxes] of senders) {
      if (sensors.includes(sensor)) continue;
      outboxes.close();
      senders.delete(sensor);
    }
    for (const sensor of sensors) {
      const outboxes = senders.get(sensor) ?? this.add(sensor);
      this.takeover?.log.tapPorts(context.graph.outputs(sensor.name).map(({ port }) => port));
      outboxes.rewire();
    }
    if (this.version !== context.run.version.serial) for (const outbox of this.outboxes) outbox.relink();
    this.version = context.run.version.serial;
  }

  recall(): boolean {
    return !this.takeover || (this.context.run.peers?.mayStart() === true && this.takeover.recall());
  }

  tick(): void {
    if (this.takeover && !this.takeover.recalling) this.takeover.log.tick();
    this.keepInStep();
    if (this.ahead.full || (this.group.isExhausted && !this.times.allExhausted)) this.times.ask();
    for (const outbox of this.outboxes) outbox.tick();
  }

  onReached(message: Body<"route.reached">, from: PeerId): void {
    this.noteProgress();
    this.times.onReached(message, from);
    this.keepInStep();
  }

  settle(): boolean {
    return [...this.senders.values()].filter((outboxes) => !outboxes.settle()).length === 0;
  }

  /** Takes no more input, without an end, and says whether all that was sent is safe downstream. */
  drain(): boolean {
    void this.group.close();
    return this.settle() && this.takeover?.log.isCurrent !== false;
  }

  close(): void {
    for (const outboxes of this.senders.values()) outboxes.close();
    this.takeover?.log.close();
    this.host.onClosed(this);
  }

  private add(sensor: SensorTask): Outboxes {
    const { context, group, host } = this;
    const { run, state, mode } = context;
    const epoch = state.ownerOf(sensor.name)?.epoch ?? this.epoch;
    const onReleased = (): void => {
      if (run.isSettling || group.isExhausted) run.wake();
    };
    const sender = { epoch, pressure: sensor.environment.pressure, onReleased, onNeeded: () => group.wake() };
    const outboxes = new Outboxes(context, sensor, sender, host.createOutbox);
    this.senders.set(sensor, outboxes);
    // A recording needs no log, since each owner reads it again from its start.
    const isLive = timingOf(sensor.operator, sensor.params) !== "recorded";
    if (isLive && !context.graph.isFixed(sensor.name))
      this.takeover = new Takeover(context, sensor, epoch, host, () => outboxes.all);
    if (mode !== "recorded" || this.times.isAlone) return outboxes;
    const meter = tapOf((value, { time }) => this.count(value, time));
    for (const port of new Set(context.graph.outputs(sensor.name).map(({ port }) => port)))
      sensor.outlet(port).connect(meter);
    return outboxes;
  }

  /**
   * A sensor that failed has not ended, since another peer may yet run it. One that feeds timers goes on until all
   * sensors are exhausted, so that those timers see the others' time.
   */
  private mayEnd(): boolean {
    if (!this.isHeld()) return false;
    return (
      this.times.allExhausted || !this.group.sensors.some(({ name }) => this.context.graph.keepsTime(name))
    );
  }

  private count(value: unknown, time: Micros): void {
    this.newest = time;
    this.bytes += ENTRY_BYTES + sizeOf(value);
    if (this.bytes < this.checkAtBytes) return;
    this.checkAtBytes = this.bytes + BYTES_PER_CHECK;
    this.keepInStep();
    this.times.ask();
  }

  private noteProgress(): void {
    const { sensors, isExhausted } = this.group;
    const times = sensors.map(({ progress }) => progress);
    this.times.note(isExhausted ? Math.max(...times) : Math.min(...times), isExhausted && this.isHeld());
  }

  private isHeld(): boolean {
    return this.group.sensors.every(({ name }) => this.context.run.tasks.nodes.has(name));
  }

  private keepInStep(): void {
    const { times, ahead, group } = this;
    if (group.isExhausted) group.wake();
    if (times.isAlone) return;
    this.noteProgress();
    const isAhead = this.context.mode === "recorded" && times.isAhead(this.bytes, this.newest);
    if (isAhead && !ahead.full) ahead.hold();
    else if (!isAhead && ahead.full) ahead.release();
  }
}
