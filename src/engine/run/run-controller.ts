import { type Clock, wallTimeOf } from "../../core/clock.ts";
import { FaultError, MistakeError } from "../../core/errors.ts";
import type { Eventually } from "../../core/eventually.ts";
import { andThen, guarded } from "../../core/eventually.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Adapter } from "../adapt/adapter.ts";
import { Pressure } from "../channel/pressure.ts";
import type { RunEvent } from "../observe/events.ts";
import { reportWarnings } from "../observe/events.ts";
import type { RunStats } from "../observe/stats.ts";
import { Taps } from "../observe/taps.ts";
import type { Environment, Mode, Threads } from "../task/environment.ts";
import { blameNode } from "../task/node-error.ts";
import type { NodeState, Task } from "../task/processor-task.ts";
import { Edit } from "./edit.ts";
import { Graph } from "./graph.ts";
import { LocalTasks } from "./local-tasks.ts";
import { canTakeOver } from "./node-changes.ts";
import { isHelper } from "./node-kinds.ts";
import type { Peers } from "./peers.ts";
import { Planning } from "./planning.ts";
import type { Decision, Owner } from "./run-state.ts";
import { RunState } from "./run-state.ts";
import type { Version } from "./version.ts";
import { firstPlanOf, refuseUnrunnable } from "./version.ts";

/** After a failure on another peer, what is under way has this long to be delivered. */
const LONGEST_FAILURE_DRAIN = 2 * SECOND;

export interface ControllerOptions {
  readonly clock: Clock;
  readonly mode: Mode;
  readonly pace?: number;
  readonly threads?: Threads;
  readonly peers?: Peers;
  /** Without it, the plan stays as the rules give it, whatever the run measures. */
  createAdapter?(run: RunController): Adapter;
  report(event: RunEvent): void;
}

/**
 * One peer's side of a running workflow, which on one machine is all of it.
 *
 * - Whatever is asked of it becomes a change to `state`. Each change wakes it, and it then has the plan, the tasks
 *   and any edit follow the state. It has no timer of its own.
 * - It goes from `new` through `running` and `closing` to `closed`. It closes once every sensor and every node that
 *   cannot move is done, or at `abort`. `finished` settles after that, and after the work given to `afterwards`.
 */
export class RunController {
  readonly options: ControllerOptions;
  readonly clock: Clock;
  readonly mode: Mode;
  readonly peers: Peers | undefined;
  readonly self: string;
  /** Whether the nodes that cannot move are here. */
  readonly isOrigin: boolean;
  readonly state: RunState;
  readonly tasks: LocalTasks;
  readonly planning: Planning;
  readonly taps: Taps;
  /** Rejects with the first error that ended the run. */
  readonly finished: Promise<RunStats>;
  version: Version;
  graph: Graph;
  phase: "new" | "running" | "closing" | "closed" = "new";
  /** Whether it has closed because all was delivered. */
  isComplete = false;
  /** Gives the state that this peer saved for a node in an earlier run. */
  savedStateOf: ((node: WorkflowNode) => NodeState | undefined) | undefined;
  private readonly startedAt: Micros;
  private readonly epilogues: (() => Eventually)[] = [];
  private edit: Edit | undefined;
  private edits: Promise<unknown> | undefined;
  private revisions: Promise<unknown> = Promise.resolve();
  private failure: Error | undefined;
  private endedAt: Micros | undefined;
  private isWaking = false;
  private planIsStale = true;
  private graphIsStale = false;
  private conclude: () => void = () => {};

  constructor(version: Version, options: ControllerOptions) {
    const { clock, mode, peers } = options;
    this.options = options;
    this.clock = clock;
    this.mode = mode;
    this.peers = peers;
    this.self = peers?.self ?? "";
    this.isOrigin = !peers || peers.origin === peers.self;
    this.startedAt = clock.now();
    this.version = version;
    this.graph = new Graph(version.workflow.nodes, version.fixed);
    this.state = new RunState(this.self, {
      onOwner: (owner, former) => this.onOwner(owner, former),
      onDecision: (decision) => this.onDecision(decision),
    });
    this.tasks = new LocalTasks(this);
    this.planning = new Planning(this);
    this.taps = new Taps(this);
    this.finished = new Promise((resolve, reject) => {
      this.conclude = () => (this.failure ? reject(this.failure) : resolve(this.stats()));
    });
    // Whoever started the run may learn of a failure from `start`, and never look here.
    this.finished.catch(() => {});
  }

  /** The running version's, with the orders that it has been given. */
  get workflow(): Workflow {
    return this.planning.workflow;
  }

  /** The clock that live objects are stamped by, which peers share. */
  get stampClock(): Clock {
    return this.peers?.timekeeping.clock ?? this.clock;
  }

  get isFailing(): boolean {
    return this.failure !== undefined || this.phase === "closing" || this.phase === "closed";
  }

  /** Whether this peer runs the version that is in force, and may take on or give away nodes. */
  get isUpToDate(): boolean {
    const isBehind = (this.state.get("inForce")?.serial ?? 0) > this.version.serial;
    return this.phase === "running" && !isBehind && !this.isApplying;
  }

  /** Whether an edit waits for tasks to come to rest. */
  get isSettling(): boolean {
    return this.edit?.phase === "settling";
  }

  /** The serial of that edit's version. */
  get settlingFor(): number | undefined {
    return this.isSettling ? this.edit?.version.serial : undefined;
  }

  get isApplying(): boolean {
    return this.edit?.phase === "applying";
  }

  /** An object's time as programs see it. Recorded times do not follow the wall clock when that is set. */
  shownTimeOf(header: Header): Micros {
    return this.mode === "recorded" ? header.time : wallTimeOf(header, this.stampClock);
  }

  /** Opens the tasks that cannot move. Objects begin to flow after the caller has had its turn to subscribe. */
  start(): Eventually {
    if (this.phase !== "new") return this.finished.then(() => {});
    this.phase = "running";
    this.compile();
    const prepare = (): Eventually =>
      guarded(
        () => andThen(this.planning.gauge(this.graph.sensors), () => this.planning.review()),
        (error) => void this.abort(error as Error),
      );
    return andThen(this.tasks.open(prepare), () => (this.failure ? this.abort().then(() => {}) : undefined));
  }

  /** Takes no more input, on any peer, and lets what is under way drain. */
  stop(): Promise<RunStats> {
    if (!this.state.get("ending")) this.state.decide("ending", true);
    return this.finished;
  }

  /** Ends at once on this peer. What was still waiting is counted as dropped. */
  abort(error?: Error): Promise<RunStats> {
    this.failure ??= error;
    if (this.phase === "closing" || this.phase === "closed") return this.finished;
    this.phase = "closing";
    this.dropEdit();
    this.planning.adapter?.close();
    const closed = andThen(this.tasks.close(this.edits?.then(() => {})), () => {
      this.endedAt = this.clock.now();
    });
    const note = (thrown: unknown): void => {
      this.failure ??= thrown as Error;
    };
    const ended = this.epilogues.reduce((before, work) => andThen(before, () => guarded(work, note)), closed);
    void andThen(ended, () => {
      this.phase = "closed";
      this.conclude();
    });
    return this.finished;
  }

  /** Registers work for when the tasks have closed, however the run ended. The latest runs first. */
  afterwards(epilogue: () => Eventually): void {
    this.epilogues.unshift(epilogue);
  }

  stats(): RunStats {
    const nodes = this.graph.nodes.flatMap((node) => {
      const here = this.tasks.find(node.name)?.stats();
      const stats = this.peers?.statsOf(node, here) ?? here;
      return stats && !isHelper(node) ? [[node.name, stats]] : [];
    });
    return {
      elapsedMs: ((this.endedAt ?? this.clock.now()) - this.startedAt) / MILLISECOND,
      share: this.tasks.fixedSensors?.share,
      nodes: Object.fromEntries(nodes),
    };
  }

  /**
   * Lets an edited workflow take over, and loses no object. False means that it cannot, and must be started
   * afresh. If it throws, the old workflow is still running.
   */
  revise(workflow: Workflow): Promise<boolean> {
    const revised = this.revisions.then(async () => {
      refuseUnrunnable(workflow);
      const isOver = this.isFailing || this.state.get("ending") || !this.hasInput();
      if (isOver || !canTakeOver(this.version.workflow, workflow, this.mode, this.options.pace)) return false;
      const plan = this.planning.planFor(workflow);
      const first = firstPlanOf(workflow, plan);
      if (this.peers) await this.peers.publish(workflow, first);
      else if (!(await this.takeOver({ ...this.version, ...first, workflow, serial: this.nextSerial() })))
        return false;
      reportWarnings(workflow, this.options.report);
      this.planning.warnOf(plan);
      return true;
    });
    this.revisions = revised.catch(() => {});
    return revised;
  }

  nextSerial(): number {
    return Math.max(this.version.serial, this.state.get("withdrawn")?.serial ?? 0) + 1;
  }

  /** Has this peer's tasks follow a new version, after any that came before it. Says whether they did. */
  takeOver(version: Version, onAdopted?: () => void): Promise<boolean> {
    const done = Promise.resolve(this.edits ?? this.tasks.opening).then(async () => {
      if (this.phase !== "running") return false;
      this.edit = new Edit(this, version, onAdopted);
      const changed = await this.edit.carryOut().finally(() => {
        this.edit = undefined;
        this.wake();
      });
      if (!changed) return false;
      this.taps.listReaders();
      this.options.report({ type: "reload", changed });
      await this.planning.gauge(this.graph.sensors, changed);
      if (this.phase === "running") this.planning.review();
      return true;
    });
    this.edits = done.catch(() => {});
    return done;
  }

  /** Gives up an edit that has not begun to apply. */
  dropEdit(): void {
    this.edit?.drop();
  }

  /** For an edit: puts its version in place, with `swapTasks` between the new graph and its wiring. */
  adopt(version: Version, swapTasks: () => void): void {
    this.version = version;
    this.planning.restart();
    this.compile(swapTasks);
  }

  /** Gives up a node, so that another peer may take it. `epoch` names the ownership, if not the present one. */
  vacate(name: string, epoch?: number): void {
    const owner = this.state.ownerOf(name);
    const isOwn = owner?.peer === this.self && owner.epoch === (epoch ?? owner.epoch);
    if (isOwn) this.state.setOwner({ ...owner, state: "vacated" });
  }

  /** A node cannot go on. That ends the run, unless another peer is to try it. */
  fail(node: WorkflowNode, thrown: unknown, wasOpening: boolean): void {
    // Whoever reads the output has seen enough, as with `| head`.
    const isEnough = thrown instanceof FaultError && thrown.code === "output-closed";
    const error = blameNode(thrown, node);
    if (!isEnough && this.peers?.onFailure(node.name, error, wasOpening)) return;
    if (!isEnough && this.isOrigin) this.failure ??= error;
    if (!this.isOrigin && !this.state.get("failure"))
      this.state.decide("failure", {
        node: node.name,
        message: error.message,
        isMistake: error instanceof MistakeError,
      });
    // What a sensor had sent may still drain.
    if (node.inputs.length === 0 || !this.isOrigin) void this.stop();
    else if (this.tasks.isOpen || !wasOpening) void this.abort();
    if (this.peers && this.isOrigin) this.abortSoon();
  }

  /** What an operator needs in order to run here. */
  environmentFor(node: WorkflowNode): Environment {
    const { options, clock, mode, state } = this;
    return {
      ...options.threads,
      workflow: this.version.workflow.name,
      clock,
      mode,
      pressure: new Pressure(),
      report: (event) => options.report(event),
      wake: () => {},
      flushes: () => !state.get("ending") || state.all("saver").length === 0,
      fail: (error) => this.fail(node, error, false),
    };
  }

  /** Gives a task that has yet to open the state that an earlier run saved here. */
  resume(task: Task): void {
    const saved = this.savedStateOf?.(task.node);
    if (saved) task.resumeFrom(saved);
  }

  /** Tasks have come or gone, or have been wired afresh. */
  onTasks(): void {
    this.taps.attach();
    this.planning.adapter?.attach();
  }

  /** Follows the state soon. */
  wake(): void {
    if (this.isWaking) return;
    this.isWaking = true;
    this.clock.defer(() => {
      this.isWaking = false;
      this.reconcile();
    });
  }

  private reconcile(): void {
    if (this.phase !== "running" || this.isApplying) return;
    if (this.graphIsStale) this.compile();
    if (this.planIsStale && this.tasks.isOpen) {
      this.planIsStale = false;
      this.planning.review();
    }
    this.tasks.reconcile();
    this.edit?.settle();
    const isAwaited = ({ name }: WorkflowNode): boolean =>
      (this.graph.isSensor(name) || this.graph.isFixed(name)) && this.state.ownerOf(name)?.state !== "done";
    if (this.graph.nodes.some(isAwaited)) return;
    this.isComplete = true;
    void this.abort();
  }

  private compile(swapTasks?: () => void): void {
    const { workflow, fixed } = this.version;
    this.graphIsStale = false;
    this.graph = new Graph([...workflow.nodes, ...this.taps.readers()], fixed);
    swapTasks?.();
    this.tasks.followGraph();
    this.peers?.onGraph();
  }

  private hasInput(): boolean {
    const { graph, state, tasks } = this;
    const isActive = (name: string): boolean =>
      tasks.placed.get(name)?.group?.active ?? state.ownerOf(name)?.state !== "done";
    return graph.sensors.some(isActive);
  }

  private onOwner(owner: Owner, former: Owner | undefined): void {
    this.tasks.onOwner(owner);
    this.peers?.onOwner(owner, former);
    this.planIsStale ||= !this.isOrigin && owner.epoch !== former?.epoch;
    this.wake();
  }

  private onDecision(decision: Decision): void {
    const { kind } = decision;
    this.peers?.onDecision(decision);
    this.planIsStale ||= kind === "gauged" || decision.by !== this.self;
    this.wake();
    if (kind === "ending") this.tasks.stopSensors();
    else if (kind === "readers") {
      // At once, so that the reader is there before the first object leaves.
      if (this.phase === "running" && !this.isApplying) this.compile();
      else this.graphIsStale = true;
    } else if (kind === "failure" && this.isOrigin) {
      const { node, message, isMistake } = (decision as Decision<"failure">).value;
      const error = isMistake ? new MistakeError({ message }) : new FaultError("operator-failed", message);
      if (!this.failure) this.peers?.onFailure(node, error, false);
      this.failure ??= error;
      this.abortSoon();
    }
  }

  private abortSoon(): void {
    this.afterwards(this.clock.at(this.clock.now() + LONGEST_FAILURE_DRAIN, () => void this.abort()));
  }
}
