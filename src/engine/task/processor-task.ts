import type { Cancel } from "../../core/clock.ts";
import { messageOf } from "../../core/errors.ts";
import { andThen, type Eventually, guarded } from "../../core/eventually.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import { type Inlet, UNMATCHED_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { Outlet } from "../channel/outlet.ts";
import { Ports, portNamesOf } from "../channel/ports.ts";
import type { Counts, NodeStats } from "../observe/stats.ts";
import { addCounts } from "../observe/stats.ts";
import { isHelper } from "../run/node-kinds.ts";
import type { SensorTask } from "../sensors/sensor-task.ts";
import type { Backlog } from "./backlog.ts";
import type { Environment } from "./environment.ts";
import { type Executor, type ExecutorSetup, PASS_ON, retire } from "./executor.ts";
import { FusionJunction, type FusionWatcher } from "./fusion-junction.ts";
import { InputQueue, type InputQueueSnapshot } from "./input-queue.ts";
import type { Junction } from "./junction.ts";
import type { KeyRecord } from "./key-table.ts";
import { LocalExecutor } from "./local-executor.ts";
import { Merge } from "./merge.ts";
import { type Measurement, Meter } from "./meter.ts";
import { CountingLog } from "./node-log.ts";
import { statsOf } from "./node-stats.ts";
import { ParallelExecutor } from "./parallel-executor.ts";
import { needsReopening } from "./params-change.ts";
import { addStamp, Stamper } from "./stamper.ts";

/** All of a task but its keys, as plain data. Objects' values, which nobody changes, are not copied. */
export interface NodeSnapshot {
  readonly reached: Micros;
  readonly input: InputQueueSnapshot;
  readonly junction: unknown;
  readonly counts: Counts;
}

/** What a node keeps over a restart. */
export interface NodeState {
  readonly keys: readonly KeyRecord[];
  /** The values that a fusion holds by `combine`, `latest` or `feedback`, or a sensor's own state. */
  readonly held?: unknown;
  /** When it was saved, by the saver's clock. */
  readonly savedAt?: Micros;
}

/** What runs a node. */
export type Task = SensorTask | ProcessorTask;

/**
 * One filter, fusion or actuator: inlets, then a junction if there are several, a queue, the operator, and ports.
 *
 * - `phase` only moves on. The inlets may be used in any phase: before `running` objects wait, and after it they
 *   are counted as dropped.
 * - A change of behavior, a snapshot and a pause each come between two calls of the operator.
 */
export class ProcessorTask {
  phase: "new" | "opening" | "running" | "closing" | "closed" = "new";
  /** The opening or closing of the operator that is under way. It never rejects. */
  settled: Eventually = undefined;
  /** The progress that readers on other peers wait for. */
  neededElsewhere: () => Micros[] = () => [];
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
  private carried: Counts | undefined;
  private wanted: Behavior;
  private hasOpened = false;

  constructor(node: WorkflowNode, behavior: Behavior, environment: Environment) {
    this.node = node;
    this.behavior = this.wanted = behavior;
    this.environment = environment;
    this.log = new CountingLog(node.name, environment);
    this.stamper = new Stamper(node, environment.clock, this.log);
    this.ports = new Ports(portNamesOf(node), this.stamper);
    this.meter = new Meter(environment.clock);
    const queue = environment.queueOf?.(node) ?? node.queue;
    this.input = new InputQueue(this.createExecutor(node), queue, environment, this.log);
    this.junction = this.createJunction();
    this.applyRules();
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

  get isPaused(): boolean {
    return this.input.isPaused;
  }

  get executor(): Executor {
    return this.input.executor;
  }

  /** The main port ends, for an actuator too, when the node has dealt with all its input. */
  outlet(port: string): Outlet {
    return port === UNMATCHED_PORT && this.node.fusion ? this.unmatched : this.ports.named(port);
  }

  open(): Eventually {
    this.phase = "opening";
    const opened = andThen(this.openOperator(), () => {
      this.hasOpened = true;
      if (this.phase === "opening") this.phase = "running";
    });
    this.settled = opened?.catch(() => {});
    return opened;
  }

  /** Whatever has not been dealt with is counted as dropped. */
  close(goesOn = false): Eventually {
    if (this.phase === "closing" || this.phase === "closed") return this.settled;
    this.phase = "closing";
    this.junction?.close();
    this.input.abandon();
    const closed = andThen(this.settled, () =>
      guarded(
        () => retire(this.executor, goesOn),
        (error) => this.log.fail(error),
      ),
    );
    this.settled = andThen(closed, () => {
      this.phase = "closed";
    });
    return this.settled;
  }

  /** Takes effect between two objects, and loses none. */
  setBehavior(behavior: Behavior): void {
    if (behavior === this.wanted) return;
    this.wanted = behavior;
    this.input.whenQuiet(() => {
      const isOpen = this.phase === "opening" || this.phase === "running";
      const reopens = isOpen && needsReopening(this.node.operator, this.behavior.params, behavior.params);
      this.behavior = behavior;
      this.applyRules();
      if (reopens) this.reopen();
      else this.executor.adjust(behavior.params);
    });
  }

  /** Stops calling the operator, until the function that it returns is called. */
  pause(): () => void {
    this.input.pause();
    return () => this.input.resume();
  }

  /** Waits for the calls under way, until none has ended for a while. */
  quiet(patience: Micros): Promise<void> {
    const { clock } = this.environment;
    return new Promise((resolve) => {
      const wait = (pending: number): Cancel =>
        clock.at(clock.now() + patience, () => {
          if (this.executor.pending < pending) cancel = wait(this.executor.pending);
          else resolve();
        });
      let cancel = wait(this.executor.pending);
      this.input.whenQuiet(() => {
        cancel();
        resolve();
      });
    });
  }

  /** Pauses and closes the operator, and keeps its state and its queue. Gives what lets it go on. */
  async suspend(patience: Micros): Promise<() => Eventually> {
    const resume = this.pause();
    await this.quiet(patience);
    const stuck = this.executor.pending > 0;
    if (stuck) this.input.abandonCalls();
    await this.settled;
    // A worker that was stuck is gone, and must be opened again whatever its operator allows.
    if (!stuck && (this.node.operator as ProcessorSpec | undefined)?.overlaps) return resume;
    await this.executor.close();
    return () => this.openOperator();
  }

  /** Makes an executor for this node as `node` describes it, which writes to the same ports. */
  createExecutor(node: WorkflowNode): Executor {
    this.ports.add(portNamesOf(node));
    const setup = this.executorSetup(node);
    const create = (own: ExecutorSetup): Executor =>
      this.environment.createExecutor?.(own) ?? new LocalExecutor(own);
    const { parallel = 1 } = node;
    return parallel > 1 ? new ParallelExecutor(setup, parallel, create) : create(setup);
  }

  /** Settles what a fusion or a merge holds, and starts it afresh as `node` describes it, with new inlets. */
  rejoin(node: WorkflowNode): void {
    const retired = this.junction;
    retired?.retire();
    this.node = node;
    this.junction = this.createJunction();
    if (retired instanceof FusionJunction && this.junction instanceof FusionJunction)
      this.junction.adoptHeldValues(retired.heldValues());
    this.earlier.received += (retired ?? this.input).received - (this.junction ?? this.input).received;
    this.stamper.setRules({});
    this.applyRules();
  }

  /** Takes on an edited node. `executor`, already open, replaces one that has been suspended. */
  revise(node: WorkflowNode, behavior: Behavior, executor?: Executor): void {
    this.node = node;
    this.stamper.setNode(node);
    this.applyRules();
    this.input.queue.settings = this.environment.queueOf?.(node) ?? node.queue;
    if (executor) {
      void guarded(
        () => retire(this.executor),
        (error) => this.log.warn(messageOf(error)),
      );
      this.earlier.filtered += this.executor.filtered;
      executor.measuresAll = this.executor.measuresAll;
      this.input.executor = executor;
      this.behavior = this.wanted = behavior;
      this.applyRules();
    }
    this.setBehavior(behavior);
    if (executor) this.input.resume();
  }

  /** What its fusion holds. It is not copied, so use it at once. */
  get held(): unknown {
    return this.junction instanceof FusionJunction ? this.junction.heldValues() : undefined;
  }

  /** Calls `read` when the state may be read: between two calls of the operator, and never if it has not opened. */
  whenReadable<Result>(read: () => Result): Promise<Result | undefined> {
    return new Promise((resolve, reject) => {
      const attempt = (): void => void guarded(() => resolve(read()), reject);
      // Waiting for an async operator's calls to end holds up its queue, so one with no state is left alone.
      if (!this.hasOpened) resolve(undefined);
      else if (this.phase !== "running" || this.executor.pending === 0 || this.executor.keys.size === 0)
        attempt();
      else this.whenQuiet(attempt);
    });
  }

  /** Before `open`, gives the node the state that an earlier run saved. */
  resumeFrom({ keys, held }: NodeState): void {
    this.executor.restore({ keys, reached: -Infinity });
    if (held !== undefined && this.junction instanceof FusionJunction)
      this.junction.adoptHeldValues(held as never);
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
    return {
      reached: this.executor.reached,
      input: this.input.snapshot(),
      junction: this.junction?.snapshot(),
      counts: this.stats(),
    };
  }

  /** For a node that has been given nothing yet, before `open`. */
  restore({ reached, input, junction, counts }: NodeSnapshot, keys: KeyRecord[]): void {
    this.executor.restore({ keys, reached });
    this.input.restore(input);
    if (junction !== undefined) this.junction?.restore(junction);
    // What was restored has been counted once already.
    this.carried = addCounts(counts, this.stats(), -1);
  }

  stats(): NodeStats {
    const { junction, input, ports, unmatched, log, meter, earlier } = this;
    const counters = { junction, input, ports, unmatched, log, meter, earlier };
    const acts = this.node.operator?.role === "actuator";
    return addCounts(statsOf(counters, this.behavior.name, acts), this.carried);
  }

  /** Where there is a junction, the rules apply there, while the inputs' qualities are still apart. */
  private applyRules(): void {
    (this.junction ?? this.stamper).setRules(this.behavior.rules);
  }

  private openOperator(): Eventually {
    return andThen(this.executor.open(this.behavior.params), () => this.input.resume());
  }

  private reopen(): void {
    this.input.pause();
    const cycle = (): Eventually => andThen(this.executor.close(), () => this.openOperator());
    this.settled = andThen(this.settled, () => guarded(cycle, (error) => this.log.fail(error)));
  }

  private createJunction(): Junction | undefined {
    const { node, input, environment, log } = this;
    if (node.fusion)
      return new FusionJunction(node.inputs, node.fusion, [input, this.unmatched], environment, log);
    return node.inputs.length > 1 ? new Merge(node, input, environment.mode, log) : undefined;
  }

  private executorSetup(node: WorkflowNode): ExecutorSetup {
    const { name, operator, use, modulePath, thread, staysOnMain, concurrency, deadline, needs } = node;
    const { workflow, mode, clock, flushes, mayAct } = this.environment;
    return {
      name,
      workflow,
      operator: (operator ?? PASS_ON) as ProcessorSpec,
      use,
      modulePath,
      isInternal: !operator || isHelper(node),
      thread,
      staysOnMain,
      concurrency,
      deadline,
      needs,
      routing: node.routing.scheme,
      mode,
      clock,
      flushes,
      mayAct,
      log: this.log,
      ports: this.ports,
      onSettled: () => this.input.drain(),
      onTimerSet: () => this.environment.wake(),
      onMeasured: (value, header, busy) => {
        this.worksApart = thread === "worker" || this.executor.pending > 0;
        this.meter.add(value, header, busy);
        this.input.spend(busy);

        if (header.trace && operator?.role === "actuator") {
          this.environment.report({ type: "trace", node: name, stamps: addStamp(name, header, clock) ?? [] });
        }
      },
    };
  }
}
