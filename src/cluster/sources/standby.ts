import type { Clock } from "../../core/clock.ts";
import type { LiveSensorContext } from "../../core/context.ts";
import { Deque } from "../../core/deque.ts";
import { messageOf } from "../../core/errors.ts";
import type { Eventually } from "../../core/eventually.ts";
import { allOf, andThen, guarded } from "../../core/eventually.ts";
import type { SensorSpec } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import { sizeOf } from "../../core/size.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import { keepsOperator } from "../../engine/run/node-changes.ts";
import { liveContextOf } from "../../engine/sensors/live-context.ts";
import type { SensorMemory, SensorTask } from "../../engine/sensors/sensor-task.ts";
import type { Environment } from "../../engine/task/environment.ts";
import type { ContextSource } from "../../engine/task/node-context.ts";
import { BaseContext } from "../../engine/task/node-context.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import { needsReopening } from "../../engine/task/params-change.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { hashOf, lineUp } from "./line-up.ts";
import type { LogEntry } from "./log-copy.ts";
import { TRAIL } from "./log-copy.ts";

const MOST_KEPT = { objects: 20_000, bytes: 32 * 2 ** 20 };
/** How long to expect objects that the last owner had and this standby had not yet heard. */
const LONGEST_LAG = SECOND;

interface Kept {
  readonly value: unknown;
  readonly time: Micros | undefined;
  readonly port: string | undefined;
  readonly at: Micros;
  readonly bytes: number;
}

/**
 * Listens to a sensor that another peer owns, and keeps its last objects. At a takeover it sends those that the
 * owner had not, and then becomes the sensor, so that its connection is never broken.
 */
export class Standby implements ContextSource, NodeLog {
  readonly node: WorkflowNode;
  readonly name: string;
  readonly workflow: string;
  readonly clock: Clock;
  readonly live = true;
  readonly log: NodeLog = this;
  /** Why it is of no use now. */
  trouble: string | undefined = "it is connecting";
  hasFailed = false;
  /** Since when it has heard and kept everything. */
  since: Micros = Infinity;
  private readonly behavior: Behavior;
  private readonly keptFor: Micros;
  private readonly kept = new Deque<Kept>();
  private readonly cleanUps: (() => Eventually)[] = [];
  private readonly memory: SensorMemory = { state: undefined, position: undefined };
  private bytes = 0;
  private status: string | undefined;
  private isOpen = false;
  private isClosed = false;
  private hasEnded = false;
  private successor: LiveSensorContext | undefined;
  /** The hashes of objects that the last owner sent, and that have yet to come here. */
  private expected: { hashes: number[]; until: Micros } | undefined;

  constructor(node: WorkflowNode, behavior: Behavior, environment: Environment, keptFor: Micros) {
    this.node = node;
    this.name = node.name;
    this.workflow = environment.workflow;
    this.clock = environment.clock;
    this.behavior = behavior;
    this.keptFor = keptFor;
    const calls = {
      emit: (value: unknown, time?: Micros, port?: string) => this.emit(value, time, port),
      ready: () => this.successor?.ready() ?? Promise.resolve(),
      end: () => {
        this.hasEnded = true;
        this.successor?.end();
      },
    };
    const onClose = (cleanUp: () => Eventually): void =>
      void (this.isClosed ? guarded(cleanUp, () => {}) : this.cleanUps.push(cleanUp));
    const context = liveContextOf(
      Object.assign(new BaseContext(this), { onClose }),
      calls,
      () => this.successor ?? this.memory,
    );
    const sensor = environment.guardSensor?.(node, this) ?? (node.operator as SensorSpec);
    const onOpen = (): void => {
      this.isOpen = true;
      this.setStatus(this.status);
    };
    void guarded(
      () => andThen(sensor.listen?.(context), onOpen),
      (error) => this.fail(error),
    );
  }

  get params(): Params {
    return this.successor?.params ?? this.behavior.params;
  }

  suits(node: WorkflowNode, { params }: Behavior): boolean {
    return keepsOperator(this.node, node) && !needsReopening(node.operator, this.behavior.params, params);
  }

  /** Whether it has heard or is hearing the source, and so is better than opening it afresh. */
  get isUsable(): boolean {
    return this.isOpen && !this.hasFailed;
  }

  /**
   * `trail` has the last owner's last objects. Gives whether the lining up is in doubt, and the function by which
   * the sensor's task adopts this standby.
   */
  handOver(trail: readonly LogEntry[]): { isInDoubt: boolean; adopt: NonNullable<SensorTask["adopt"]> } {
    const theirs = trail.map(({ value, port, header }) => ({
      hash: hashOf(value, port),
      at: header.enteredAt,
    }));
    const { had, isInDoubt } = lineUp(
      theirs,
      [...this.kept].map(({ value, port = MAIN_PORT, at }) => ({ hash: hashOf(value, port), at })),
    );
    const behind = had - this.kept.length;
    if (behind > 0)
      this.expected = {
        hashes: theirs.slice(-behind).map(({ hash }) => hash),
        until: this.clock.now() + LONGEST_LAG,
      };
    for (let left = had; left > 0; left--) this.kept.shift();
    const adopt: SensorTask["adopt"] = (context, emitPast) => {
      this.successor = context;
      context.onClose(() => this.close());
      context.setStatus(this.status);
      for (let next = this.kept.shift(); next; next = this.kept.shift())
        emitPast(next.value, next.time, next.port, next.at);
      if (this.hasEnded) context.end();
    };
    return { isInDoubt, adopt };
  }

  close(): Eventually {
    this.isClosed = true;
    return allOf(
      this.cleanUps.splice(0).map((cleanUp) => guarded(cleanUp, (error) => this.warn(messageOf(error)))),
    );
  }

  // The owner says all this for the node, until this one takes over.
  note(message: string): void {
    this.successor?.note(message);
  }

  warn(message: string): void {
    this.successor?.warn(message);
  }

  drop(reason: string, message?: string): void {
    this.successor?.drop(reason, message);
  }

  setStatus(status?: string): void {
    this.status = status;
    this.successor?.setStatus(status);
    if (!this.isOpen || this.hasFailed) return;
    this.trouble = status === undefined ? undefined : `it is ${status}`;
    this.since = status === undefined ? Math.min(this.since, this.clock.now()) : Infinity;
  }

  fail(error: unknown): void {
    this.hasFailed = true;
    this.trouble = messageOf(error);
    this.successor?.fail(error);
  }

  private emit(value: unknown, time: Micros | undefined, port: string | undefined): boolean {
    const { successor, expected, kept } = this;
    if (this.isClosed || value === undefined) return true;
    if (
      expected &&
      this.clock.now() < expected.until &&
      expected.hashes.shift() === hashOf(value, port ?? MAIN_PORT)
    )
      return true;
    this.expected = undefined;
    if (successor) return successor.emit(value, time, port);
    const [at, bytes] = [this.clock.now(), sizeOf(value)];
    kept.push({ value, time, port, at, bytes });
    this.bytes += bytes;
    const isOld = (oldest: Kept): boolean => at - oldest.at > this.keptFor && kept.length > TRAIL;
    while (kept.length > MOST_KEPT.objects || this.bytes > MOST_KEPT.bytes || isOld(kept.at(0) as Kept)) {
      const dropped = kept.shift() as Kept;
      this.bytes -= dropped.bytes;
      this.since = Math.max(this.since, dropped.at);
      if (kept.length === 0) break;
    }
    return true;
  }
}
