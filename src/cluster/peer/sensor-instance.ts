import { andThen, type Eventually } from "../../core/eventually.ts";
import { sizeOf } from "../../core/size.ts";
import type { Inlet } from "../../core/stream.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { Pressure } from "../../engine/channel/pressure.ts";
import { SensorGroup } from "../../engine/sensors/sensor-group.ts";
import { SensorTask } from "../../engine/sensors/sensor-task.ts";
import type { Behavior } from "../../workflow/graph.ts";
import { ENTRY_BYTES } from "../channel/kept-entries.ts";
import type { Outbox } from "../channel/outbox.ts";
import { SensorTimes } from "../channel/sensor-times.ts";
import { Effort } from "../membership/effort.ts";
import { TICK } from "../membership/failure-detector.ts";
import type { Body } from "../run/messages.ts";
import type { PeerId } from "../substrate.ts";
import { environmentFor, type Site } from "./site.ts";

/** How often a recorded sensor checks that it has not run too far ahead of those on other peers. */
const BYTES_PER_CHECK = 2 ** 20;

/** Sensors that one peer owns, and that start and move together. */
export class SensorInstance {
  readonly nodes: readonly number[];
  readonly epoch: number;
  readonly sensors = new Map<number, SensorTask>();
  readonly outboxes: Outbox[] = [];
  private readonly group: SensorGroup;
  isOpen = false;
  private readonly site: Site;
  private readonly times: SensorTimes;
  /** Holding this pauses all the sensors. */
  private readonly ahead: Pressure;
  /** Edges whose end waits for the workflow's other sensors. */
  private readonly unended = new Set<Outbox>();
  private opening: Eventually = undefined;
  private closing: Eventually = undefined;
  private sensorsClosed = false;
  private exhausted = false;
  private failed = false;
  private bytes = 0;
  private newest: Micros = -Infinity;
  private checkAtBytes = BYTES_PER_CHECK;

  constructor(site: Site, nodes: readonly number[], epoch: number, onReleased: () => void) {
    this.site = site;
    this.nodes = nodes;
    this.epoch = epoch;
    this.times = new SensorTimes(site, nodes);
    const effort = new Effort(site.clock, site.effort);
    const wake = (): void => this.group.wake();
    const pressures = nodes.map((node) => {
      const pressure = new Pressure();
      const environment = environmentFor(site, node, pressure, effort, wake);
      const incarnation = site.mode === "live" ? epoch : 0;
      const sensor = new SensorTask(site.shape.node(node), site.behaviorOf(node), environment, incarnation);
      this.sensors.set(node, sensor);
      for (const edge of site.shape.outputs(node)) {
        const outbox = site.createOutbox(edge, { epoch, pressure, onReleased, onNeeded: wake });
        this.outboxes.push(outbox);
        sensor.outlet(edge.port).connect(this.inletFor(outbox));
      }
      return pressure;
    });
    this.ahead = new Pressure(pressures);
    const sensors = [...this.sensors.values()];
    this.group = new SensorGroup(sensors, {
      clock: (sensors[0] as SensorTask).clock,
      mode: site.mode,
      pace: site.deployment.pace,
      neededProgress: () => this.outboxes.map(({ needed }) => needed),
      tick: 2 * TICK,
      onFailure: (error, sensor) => {
        this.failed = !site.isFixed(nodes[0] as number);
        site.fail(site.shape.nodes.indexOf(sensor.node), error);
      },
    });
    sensors
      .at(-1)
      ?.outlet(MAIN_PORT)
      .whenEnded(() => {
        this.exhausted = true;
        site.clock.defer(() => {
          void this.closeSensors();
          this.tick();
          onReleased();
        });
      });
  }

  /** Whether the sensors have ended, and all that came of them has been delivered. */
  get isDone(): boolean {
    return (
      this.exhausted &&
      !this.failed &&
      this.unended.size === 0 &&
      this.outboxes.every((outbox) => outbox.hasReleased(outbox.tail))
    );
  }

  open(onOpen: () => void): void {
    this.opening = andThen(this.group.open(), () => {
      this.isOpen = true;
      this.site.clock.defer(() => this.group.begin());
      onOpen();
    });
  }

  tick(): void {
    this.keepInStep();
    if (this.ahead.full || this.unended.size > 0) this.times.ask();
    for (const outbox of this.outboxes) outbox.tick();
  }

  onReached(message: Body<"route.reached">, from: PeerId): void {
    this.times.note(this.progress(), this.exhausted);
    this.times.onReached(message, from);
    this.keepInStep();
  }

  setBehavior(node: number, behavior: Behavior): void {
    const sensor = this.sensors.get(node) as SensorTask;
    if (!this.sensorsClosed) this.group.feedOf(sensor).setBehavior(sensor, behavior);
  }

  /** Takes no more input, and ends its edges. */
  stop(): void {
    if (this.isOpen && !this.exhausted) this.group.stop();
  }

  /** Takes no more input, without an end, and says whether all that was sent is safe downstream. */
  drain(): boolean {
    void this.closeSensors();
    for (const outbox of this.outboxes) outbox.hurry();
    return this.outboxes.every(({ keptCount }) => keptCount === 0);
  }

  close(): Eventually {
    for (const outbox of this.outboxes) outbox.close();
    return this.closeSensors();
  }

  private closeSensors(): Eventually {
    if (!this.sensorsClosed) this.closing = andThen(this.opening, () => this.group.close());
    this.sensorsClosed = true;
    return this.closing;
  }

  private progress(): Micros {
    const times = [...this.sensors.values()].map(({ progress }) => progress);
    return this.exhausted ? Math.max(...times) : Math.min(...times);
  }

  private keepInStep(): void {
    const { times, ahead } = this;
    if (times.isAlone) return;
    times.note(this.progress(), this.exhausted);
    const isAhead = this.site.mode === "recorded" && times.isAhead(this.bytes, this.newest);
    if (isAhead && !ahead.full) ahead.hold();
    else if (!isAhead && ahead.full) ahead.release();
    for (const outbox of this.unended) {
      outbox.advance(times.furthest);
      if (!times.allExhausted) continue;
      this.unended.delete(outbox);
      outbox.end();
    }
  }

  private inletFor(outbox: Outbox): Inlet {
    const { site, times } = this;
    const counts = site.mode === "recorded" && !times.isAlone;
    return {
      push: (value, header) => {
        outbox.push(value, header);
        if (!counts) return;
        this.newest = header.time;
        this.bytes += ENTRY_BYTES + sizeOf(value);
        if (this.bytes < this.checkAtBytes) return;
        this.checkAtBytes = this.bytes + BYTES_PER_CHECK;
        this.keepInStep();
        times.ask();
      },
      advance: (time) => outbox.advance(time),
      rewind: (time) => outbox.rewind(time),
      end: () => {
        // A sensor that failed has not ended: another peer may yet run it.
        if (this.failed) return;
        if (!times.isAlone && site.shape.keepsTime(outbox.edge.to)) this.unended.add(outbox);
        else outbox.end();
      },
    };
  }
}
