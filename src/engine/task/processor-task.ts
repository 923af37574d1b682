import { messageOf } from "../../core/errors.ts";
import { andThen, type Eventually, guarded } from "../../core/eventually.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import { type Inlet, UNMATCHED_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { Outlet } from "../channel/outlet.ts";
import { Ports, portNamesOf } from "../channel/ports.ts";
import type { NodeStats } from "../observe/stats.ts";
import { specialize } from "../specialize.ts";
import type { Backlog } from "./backlog.ts";
import type { Environment } from "./environment.ts";
import { type Executor, type ExecutorSetup, type ExecutorSnapshot, retire } from "./executor.ts";
import { FusionJunction, type FusionWatcher } from "./fusion-junction.ts";
import { InputQueue, type InputQueueSnapshot } from "./input-queue.ts";
import type { Junction } from "./junction.ts";
import type { KeyRecord } from "./key-table.ts";
import { LocalExecutor } from "./local-executor.ts";
import { Merge } from "./merge.ts";
import { type Measurement, Meter } from "./meter.ts";
import { CountingLog } from "./node-log.ts";
import { statsOf } from "./node-stats.ts";
import { needsReopening } from "./params-change.ts";
import { addStamp, Stamper } from "./stamper.ts";

const PASS_ON: ProcessorSpec = { stateless: true, process: (value) => value };
/** A copy of a hop must be compiled afresh, which a short run would not earn back. */
const OBJECTS_UNTIL_HOT = 20_000;

/** Plain data. State is copied; objects' values, which nobody changes, are not. */
export interface NodeSnapshot {
  readonly executor: ExecutorSnapshot;
  readonly input: InputQueueSnapshot;
  readonly junction: unknown;
}

/** One filter, fusion or actuator: inlets, then a junction if there are several, a input, the operator, ports. */
export class ProcessorTask {
  node: WorkflowNode;
  behavior: Behavior;
  readonly environment: Environment;
  readonly log: CountingLog;
  /** Whether its last timed call left the thread free meanwhile, as on a worker or behind a promise. */
  worksApart = false;
  private readonly stamper: Stamper;
  private readonly ports: Ports;
  private readonly meter: Meter;
  private readonly unmatched = new Outlet();
  private readonly input: InputQueue;
  private junction: Junction | undefined;
  private readonly earlier = { received: 0, filtered: 0 };
  private opened = false;
  private reopening: Eventually = undefined;

  constructor(node: WorkflowNode, behavior: Behavior, environment: Environment) {
    this.node = node;
    this.behavior = behavior;
    this.environment = environment;
    this.log = new CountingLog(node.name, environment);
    this.stamper = new Stamper(node, environment.clock, this.log);
    this.ports = new Ports(portNamesOf(node), this.stamper);
    this.meter = new Meter(environment.clock);
    this.input = new InputQueue(this.createExecutor(node), node.queue, environment, this.log);
    this.junction = this.createJunction();
    (this.junction ?? this.stamper).setRules(behavior.rules);
  }

  /** One for each input. They may be used before `open`, and what they are given waits. */
  get inlets(): readonly Inlet[] {
    return this.junction?.inlets ?? [this.input];
  }

  /** What waits for the operator. */
  get queue(): Backlog {
    return this.input.queue;
  }

  /** How many objects have come for the operator, after any fusion. */
  get offered(): number {
    return this.input.received;
  }

  private get executor(): Executor {
    return this.input.executor;
  }

  /** The main port ends, for an actuator too, when the node has dealt with all its input. */
  outlet(port: string): Outlet {
    return port === UNMATCHED_PORT && this.node.fusion ? this.unmatched : this.ports.named(port);
  }

  open(): Eventually {
    this.opened = true;
    return andThen(this.executor.open(this.behavior.params), () => this.input.resume());
  }

  /** Whatever has not been dealt with is counted as dropped. */
  close(): Eventually {
    this.junction?.close();
    this.input.abandon();
    return andThen(this.reopening, () => retire(this.executor));
  }

  /** Takes effect between two objects, and loses none. */
  setBehavior(behavior: Behavior): void {
    this.input.whenQuiet(() => {
      const reopens =
        this.opened && needsReopening(this.node.operator, this.behavior.params, behavior.params);
      this.behavior = behavior;
      (this.junction ?? this.stamper).setRules(behavior.rules);
      if (reopens) this.reopen();
      else this.executor.adjust(behavior.params);
    });
  }

  /** Stops calling the operator, and waits a while for the calls under way. Gives what lets it go on. */
  async pause(patience: Micros): Promise<() => void> {
    const { clock } = this.environment;
    this.input.pause();
    await new Promise<void>((resolve) => {
      const cancel = clock.at(clock.now() + patience, resolve);
      this.input.whenQuiet(() => {
        cancel();
        resolve();
      });
    });
    return () => this.input.resume();
  }

  /** Pauses and closes the operator, and keeps its state and its queue. Gives what lets it go on. */
  async suspend(patience: Micros): Promise<() => Eventually> {
    const resume = await this.pause(patience);
    const stuck = this.executor.pending > 0;
    if (stuck) this.input.abandonCalls();
    await this.reopening;
    // A worker that was stuck is gone, and must be opened again whatever its operator allows.
    if (!stuck && (this.node.operator as ProcessorSpec | undefined)?.overlaps) return resume;
    await this.executor.close();
    return () => this.open();
  }

  /** Makes an executor for this node as `node` describes it, which writes to the same ports. */
  createExecutor(node: WorkflowNode): Executor {
    this.ports.add(portNamesOf(node));
    const setup = this.executorSetup(node);
    return this.environment.createExecutor?.(setup) ?? new LocalExecutor(setup);
  }

  /** Settles what a fusion or a merge holds, and starts it afresh as `node` describes it, with new inlets. */
  rejoin(node: WorkflowNode): void {
    const retired = this.junction;
    retired?.retire();
    this.node = node;
    this.junction = this.createJunction();
    this.earlier.received += (retired ?? this.input).received - (this.junction ?? this.input).received;
    this.stamper.setRules({});
    (this.junction ?? this.stamper).setRules(this.behavior.rules);
  }

  /** Takes on an edited node. `executor`, already open, replaces one that has been suspended. */
  revise(node: WorkflowNode, behavior: Behavior, executor?: Executor): void {
    this.node = node;
    this.stamper.setNode(node);
    (this.junction ?? this.stamper).setRules(this.behavior.rules);
    this.input.queue.settings = node.queue;
    if (executor) {
      void guarded(
        () => retire(this.executor),
        (error) => this.log.warn(messageOf(error)),
      );
      this.earlier.filtered += this.executor.filtered;
      executor.measuresAll = this.executor.measuresAll;
      this.input.executor = executor;
      this.behavior = behavior;
    }
    this.setBehavior(behavior);
    if (executor) this.input.resume();
  }

  /** Per-key state and timers. Exact within `whenQuiet`. They are not copied, so use them at once. */
  keys(): readonly KeyRecord[] {
    return this.executor.snapshot().keys;
  }

  /** Before `open`, gives the node the keys that an earlier run saved. */
  resumeFrom(keys: readonly KeyRecord[]): void {
    this.executor.restore({ keys, reached: -Infinity });
  }

  /** Has every call timed, and given to `listener`. */
  measure(listener: ((measurement: Measurement) => void) | undefined): void {
    this.meter.listener = listener;
    this.executor.measuresAll = listener !== undefined;
  }

  /** Watches a fusion's results, until the function that it returns is called or an edit starts it afresh. */
  watchFusion(watcher: FusionWatcher): () => void {
    const watchers = this.junction instanceof FusionJunction ? this.junction.watchers : [];
    watchers.push(watcher);
    return () => {
      if (watchers.includes(watcher)) watchers.splice(watchers.indexOf(watcher), 1);
    };
  }

  /** The least progress, not yet reached, at which this node would do something. */
  neededProgress(): Micros {
    return Math.min(this.executor.neededProgress(), this.junction?.neededProgress() ?? Infinity);
  }

  /** Calls back between two calls of the operator: at once, unless an async one is under way. */
  whenQuiet(callback: () => void): void {
    this.input.whenQuiet(callback);
  }

  /** Exact within `whenQuiet`, provided that no call to one of the inlets is on the stack. */
  snapshot(): NodeSnapshot {
    const executor = copyState(this.executor.snapshot());
    return { executor, input: this.input.snapshot(), junction: this.junction?.snapshot() };
  }

  /** For a node that has been given nothing yet. Best called before `open`. */
  restore({ executor, input, junction }: NodeSnapshot): void {
    this.executor.restore(copyState(executor));
    this.input.restore(input);
    this.junction?.restore(junction);
  }

  stats(): NodeStats {
    const { junction, input, ports, unmatched, log, meter, earlier } = this;
    const counters = { junction, input, ports, unmatched, log, meter, earlier };
    return statsOf(counters, this.behavior.name, this.node.operator?.role === "actuator");
  }

  private reopen(): void {
    this.input.pause();
    const cycle = (): Eventually => andThen(this.executor.close(), () => this.open());
    this.reopening = andThen(this.reopening, () => guarded(cycle, (error) => this.log.fail(error)));
  }

  private specializeHop(): void {
    const { input, executor, ports } = this;
    if (!(executor instanceof LocalExecutor)) return;
    specialize(input, "push");
    specialize(executor, "push");
    specialize(executor, "pushWithContext");
    specialize(ports.main, "push");
  }

  private createJunction(): Junction | undefined {
    const { node, input, environment, log } = this;
    if (node.fusion)
      return new FusionJunction(node.inputs, node.fusion, [input, this.unmatched], environment, log);
    return node.inputs.length > 1 ? new Merge(node, input, environment.mode, log) : undefined;
  }

  private executorSetup(node: WorkflowNode): ExecutorSetup {
    const { name, operator, use, modulePath, thread, concurrency } = node;
    const { mode, clock, flushes } = this.environment;
    return {
      name,
      operator: (operator ?? PASS_ON) as ProcessorSpec,
      use,
      modulePath,
      thread,
      concurrency,
      mode,
      clock,
      flushes,
      log: this.log,
      ports: this.ports,
      onSettled: () => this.input.drain(),
      onTimerSet: () => this.environment.wake(),
      onMeasured: (value, header, busy) => {
        this.worksApart = thread === "worker" || this.executor.pending > 0;
        this.meter.add(value, header, busy);
        this.input.spend(busy);
        if (this.input.received > OBJECTS_UNTIL_HOT) this.specializeHop();
        if (header.trace && operator?.role === "actuator") {
          this.environment.report({ type: "trace", node: name, stamps: addStamp(name, header, clock) ?? [] });
        }
      },
    };
  }
}

function copyState({ keys, reached }: ExecutorSnapshot): ExecutorSnapshot {
  return { keys: keys.map((record) => ({ ...record, state: structuredClone(record.state) })), reached };
}
