import type { LiveSensorContext, SensorContext } from "../../core/context.ts";
import { allOf, type Eventually, guarded } from "../../core/eventually.ts";
import { hashText, mixHash } from "../../core/hash.ts";
import type { SensorSpec } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import type { Quality } from "../../core/stream.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import { qualityAfter } from "../../planner/quality.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import type { Outlet } from "../channel/outlet.ts";
import { Ports, portNamesOf } from "../channel/ports.ts";
import type { Counts } from "../observe/stats.ts";
import { addCounts, type NodeStats, totalOf } from "../observe/stats.ts";
import type { Environment } from "../task/environment.ts";
import { BaseContext, type ContextSource } from "../task/node-context.ts";
import { describeThrow } from "../task/node-error.ts";
import { CountingLog } from "../task/node-log.ts";
import type { NodeState } from "../task/processor-task.ts";
import { Stamper } from "../task/stamper.ts";

const TRACE_INTERVAL = 250 * MILLISECOND;
/** Enough objects at one time to tell a stuck clock from a coarse one, while the run goes on and at its end. */
const STUCK_WHILE_RUNNING = 1_000;
const STUCK_AT_END = 3;

export type SensorMemory = Pick<LiveSensorContext, "state" | "position">;
/** Emits an object that came at `arrivedAt`. */
export type EmitPast = (
  value: unknown,
  time: Micros | undefined,
  port: string | undefined,
  arrivedAt: Micros,
) => void;

/** A sensor node's outputs and counters, however it is timed. It makes its objects' headers. */
export class SensorTask implements ContextSource {
  node: WorkflowNode;
  readonly name: string;
  readonly workflow: string;
  readonly environment: Environment;
  readonly clock: Environment["clock"];
  readonly live: boolean;
  readonly log: CountingLog;
  readonly ports: Ports;
  behavior: Behavior;
  /** What the node's earlier owners had counted. */
  carried: Counts | undefined;
  /** What its operator keeps in `context.state` and `context.position`. */
  readonly memory: SensorMemory = { state: undefined, position: undefined };
  /** Its objects count as having come no earlier than this, so that they follow those of the last owner. */
  notBefore: Micros = -Infinity;
  /** Takes the place of the operator's `listen` once, where a standby is listening already. */
  adopt: ((context: LiveSensorContext, emitPast: EmitPast) => void) | undefined;
  private readonly stamper: Stamper;
  private readonly firstId: number;
  private quality: Quality;
  private sent = 0;
  private firstTime: Micros = Number.NaN;
  private timeMoved = false;
  private nextTraceAt: Micros = -Infinity;
  private cleanUps: (() => Eventually)[] = [];

  /** `incarnation` tells this run's ids from those of an earlier run of the same sensor. */
  constructor(node: WorkflowNode, behavior: Behavior, environment: Environment, incarnation = 0) {
    this.node = node;
    this.name = node.name;
    this.workflow = environment.workflow;
    this.environment = environment;
    this.clock = environment.clock;
    this.live = environment.mode !== "recorded";
    this.log = new CountingLog(node.name, environment);
    this.stamper = new Stamper(node, environment.clock, this.log);
    this.ports = new Ports(portNamesOf(node), this.stamper);
    this.behavior = behavior;
    this.quality = qualityAfter(behavior.rules, [], 0);
    this.firstId = mixHash(hashText(node.name), incarnation);
  }

  get operator(): SensorSpec {
    const { node, environment } = this;
    return environment.guardSensor?.(node, this.log) ?? (node.operator as SensorSpec);
  }

  get params(): Params {
    return this.behavior.params;
  }

  get progress(): Micros {
    return this.ports.main.progress;
  }

  outlet(port: string): Outlet {
    return this.ports.named(port);
  }

  setBehavior(behavior: Behavior): void {
    this.behavior = behavior;
    this.quality = qualityAfter(behavior.rules, [], 0);
  }

  resumeFrom({ held }: NodeState): void {
    this.memory.state = held;
  }

  /** Takes on an edited node, and keeps its outlets and counts. */
  setNode(node: WorkflowNode): void {
    this.node = node;
    this.stamper.setNode(node);
    this.ports.add(portNamesOf(node));
  }

  /** A context for one opening of the operator. */
  createContext(): SensorContext {
    const { cleanUps } = this;
    const onClose = (cleanUp: () => Eventually): void => {
      if (cleanUps === this.cleanUps) cleanUps.push(cleanUp);
      else void this.cleanUp(cleanUp);
    };
    return Object.assign(new BaseContext(this), { onClose });
  }

  send(value: unknown, time: Micros, enteredAt: Micros, port: string | undefined): void {
    const outlet = port === undefined ? this.ports.main : this.ports.named(port);
    const id = this.firstId + this.sent++;
    if (!this.timeMoved) this.watchClock(time);
    const traced = enteredAt >= this.nextTraceAt && outlet.isRead;
    if (traced) this.nextTraceAt = enteredAt + TRACE_INTERVAL;
    const { name: source, quality } = this;
    const header = { id, time, key: undefined, source, enteredAt, quality, trace: traced ? [] : undefined };
    if (traced) outlet.push(value, header);
    else outlet.pass(value, header)?.push(value, header);
  }

  end(): void {
    if (!this.timeMoved && this.sent >= STUCK_AT_END && this.sent < STUCK_WHILE_RUNNING)
      this.warnOfStuckClock();
    this.ports.end();
  }

  /** Lets go of what the operator opened. It may be opened again. */
  close(): Eventually {
    const { cleanUps } = this;
    this.cleanUps = [];
    return allOf(cleanUps.map((cleanUp) => this.cleanUp(cleanUp)));
  }

  stats(): NodeStats {
    const dropped = Object.fromEntries(this.log.dropped);
    const own: NodeStats = {
      role: "sensor",
      behavior: this.behavior.name,
      status: this.log.status,
      fault: this.log.fault,
      received: this.sent + totalOf(dropped),
      emitted: this.sent,
      ports: this.ports.counts(),
      filtered: 0,
      dropped,
      queued: 0,
    };
    return addCounts(own, this.carried);
  }

  private cleanUp(cleanUp: () => Eventually): Eventually {
    const warn = (error: unknown): void =>
      this.log.warn(`It did not close cleanly: ${describeThrow(error, this.node.modulePath)}`);
    return guarded(cleanUp, warn);
  }

  private watchClock(time: Micros): void {
    if (this.sent === 1) this.firstTime = time;
    // Objects that are stamped as they arrive may well share an instant.
    this.timeMoved = time !== this.firstTime || (time !== 0 && time === this.clock.now());
    if (!this.timeMoved && this.sent === STUCK_WHILE_RUNNING) this.warnOfStuckClock();
  }

  private warnOfStuckClock(): void {
    this.log.warn(
      `Its clock does not advance: all ${this.sent} objects have the time ${this.firstTime}. Check where its times come from.`,
    );
  }
}
