import { sleep } from "../../core/clock.ts";
import type { Eventually } from "../../core/eventually.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { SensorTask } from "../sensors/sensor-task.ts";
import type { Executor } from "../task/executor.ts";
import { retire, snapshotOf } from "../task/executor.ts";
import { blameNode } from "../task/node-error.ts";
import type { Task } from "../task/processor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import { whenOverdue } from "./edit-deadline.ts";
import { Graph } from "./graph.ts";
import type { Placed } from "./local-tasks.ts";
import { keepsJunction, keepsOperator, keepsState } from "./node-changes.ts";
import type { RunController } from "./run-controller.ts";
import type { Version } from "./version.ts";
import { behaviorOf } from "./version.ts";

/** How long a node that is to go may take to finish its work, while the sensors' objects wait. */
const PATIENCE = 2 * SECOND;
const POLL_INTERVAL = 2 * MILLISECOND;

interface Step {
  readonly node: WorkflowNode;
  readonly behavior: Behavior;
  readonly placed: Placed;
  readonly fate: "kept" | "replaced" | "added";
  executor?: Executor;
}

/**
 * Turns this peer's tasks into those of a new version, and loses no object.
 *
 * 1. `settling`: the sensors' objects wait. From the sensors on, each task comes to rest once its senders have,
 *    and its owner says so in the run state. When all have, no channel holds an object.
 * 2. `applying`: old operators close before new ones open, since they may want the same port. If one that cannot
 *    move fails to open, all is undone. A movable one is left to another peer.
 * 3. The new graph is wired, and the sensors go on.
 *
 * The origin applies first and then puts the version in force, so that its failure changes nothing elsewhere.
 * With no origin, any peer that sees all tasks at rest does so.
 */
export class Edit {
  phase: "settling" | "applying" = "settling";
  private readonly run: RunController;
  readonly version: Version;
  private readonly graph: Graph;
  private readonly onAdopted: (() => void) | undefined;
  private readonly resting = new Map<Task, boolean>();
  private readonly undo: (() => Eventually)[] = [];
  private readonly resumes: (() => void)[] = [];
  private conclude: (outcome: "apply" | "drop") => void = () => {};
  private isOverdue = false;

  constructor(run: RunController, version: Version, onAdopted?: () => void) {
    this.onAdopted = onAdopted;
    this.run = run;
    this.version = version;
    this.graph = new Graph(version.workflow.nodes, version.fixed);
  }

  /** Gives the nodes that were added, removed or started afresh, or nothing if the edit was dropped. */
  async carryOut(): Promise<string[] | undefined> {
    const { run, version } = this;
    const release = run.tasks.holdSensors();
    const cancel = whenOverdue(run, version, this.removesEdges(), () => {
      this.isOverdue = true;
      run.wake();
    });
    try {
      const outcome = await new Promise((conclude) => {
        this.conclude = conclude;
        this.settle();
      });
      return outcome === "apply" ? await this.apply() : undefined;
    } catch (error) {
      run.state.decide("withdrawn", true, version.serial);
      await this.rollBack();
      throw error;
    } finally {
      cancel();
      for (const resume of this.resumes.splice(0)) resume();
      this.phase = "applying";
      release();
    }
  }

  /** Gives up an edit that has not begun to apply. */
  drop(): void {
    this.conclude("drop");
  }

  /** Takes the settling as far as it can go now. */
  settle(): void {
    const { run, version } = this;
    const { state, graph } = run;
    const withdrawn = state.get("withdrawn")?.serial ?? 0;
    if (withdrawn >= version.serial) this.drop();
    if (this.phase !== "settling" || withdrawn >= version.serial) return;
    const isReady = (name: string): boolean => {
      const owner = state.ownerOf(name);
      return (
        owner?.state === "done" ||
        (owner?.state === "held" && owner.readyFor > Math.max(run.version.serial, withdrawn))
      );
    };
    run.tasks.channels.flush();
    for (const { name } of graph.nodes) {
      const placed = run.tasks.placed.get(name);
      const owner = state.ownerOf(name);
      if (!placed || !owner || isReady(name)) continue;
      const mayRest = graph.inputs(name).every(({ from, feedback }) => feedback || isReady(from));
      if (mayRest && this.rests(placed)) state.setOwner({ ...owner, readyFor: version.serial });
    }
    const isAtRest = graph.nodes.every(({ name }) => isReady(name));
    const decides = run.isOrigin || run.peers?.origin === undefined;
    const isDue = decides && (this.isOverdue || isAtRest);
    const inForce = state.get("inForce")?.serial ?? 0;
    // A version that this peer has skipped comes first, if it can be had in time.
    if (inForce < version.serial && !(inForce > run.version.serial ? this.isOverdue : isDue)) return;
    if (inForce < version.serial && !isAtRest && version.patience === undefined) this.tellOverdue();
    if (run.peers && run.peers.origin === undefined) state.decide("inForce", true, version.serial);
    this.phase = "applying";
    this.conclude("apply");
  }

  private removesEdges(): boolean {
    const { graph, version } = this.run;
    const keys = new Set(
      this.graph.nodes.flatMap(({ name }) => this.graph.inputs(name).map(({ key }) => key)),
    );
    return version.workflow.nodes.some(({ name }) => graph.inputs(name).some(({ key }) => !keys.has(key)));
  }

  private tellOverdue(): void {
    const { options } = this.run;
    const message = 'An edit has waited as long as "hold" for the nodes to come to rest, and takes over now.';
    const risk = "What is on an edge that it removes may be lost.";
    options.report(
      this.removesEdges() ? { type: "warning", message: `${message} ${risk}` } : { type: "note", message },
    );
  }

  /** Whether a node is the same task in the new version, wherever that runs. */
  private stays(name: string): boolean {
    const [before, after] = [this.run.graph, this.graph];
    return (
      after.find(name) !== undefined &&
      before.isSensor(name) === after.isSensor(name) &&
      before.isFixed(name) === after.isFixed(name)
    );
  }

  private rests({ task, group, links }: Placed): boolean {
    const { name } = task.node;
    if (group && !group.isOpen) return false;
    if (task instanceof ProcessorTask) {
      // What a slow node still has in its queue must wait for the new wiring, and not end in a node that goes.
      const feedsRemoved = this.run.graph.outputs(name).some(({ to }) => !this.stays(to));
      const mustPause = feedsRemoved || links?.isLinked === true;
      if (task.phase === "new" || task.phase === "opening") return false;
      if (!this.resting.has(task) && (mustPause || !this.stays(name))) void this.bringToRest(task, mustPause);
      if (this.resting.get(task) === false) return false;
    }
    return links?.settle() ?? true;
  }

  private async bringToRest(task: ProcessorTask, pauses: boolean): Promise<void> {
    const { clock, tasks } = this.run;
    this.resting.set(task, false);
    if (!this.stays(task.node.name)) {
      task.rejoin(task.node);
      tasks.wire();
      for (const giveUpAt = clock.now() + PATIENCE; task.stats().queued > 0 && clock.now() < giveUpAt; )
        await sleep(clock, POLL_INTERVAL);
    }
    if (pauses && this.phase === "settling") {
      this.resumes.push(task.pause());
      await task.quiet(PATIENCE);
    }
    this.resting.set(task, true);
    this.run.wake();
  }

  private async apply(): Promise<string[]> {
    const { run } = this;
    await Promise.all(
      [...run.tasks.placed.values()].map(({ task, group }) => (group ?? (task as ProcessorTask)).settled),
    );
    const steps = this.graph.nodes.flatMap((node) => this.stepFor(node) ?? []);
    const staying = new Set(steps.map(({ placed }) => placed));
    const removed = [...run.tasks.placed.values()].filter(
      (placed) => !staying.has(placed) && !run.taps.isReader(placed.task.node),
    );
    const changed = steps.filter(({ fate }) => fate !== "kept");
    const replaced = changed.flatMap(({ fate, placed }) => (fate === "replaced" ? placed : []));
    await this.closeOld([...replaced, ...removed]);
    for (const step of changed) {
      await this.open(step).catch((error) => {
        if (this.graph.isFixed(step.node.name)) throw blameNode(error, step.node);
        this.resumes.unshift(() => run.fail(step.node, error, true));
        removed.push(step.placed);
      });
    }
    const elsewhere = [...this.graph.nodes, ...run.version.workflow.nodes].filter(({ name }) => {
      const [before, after] = [run.graph.find(name), this.graph.find(name)];
      return !run.tasks.find(name) && !(before && after && keepsOperator(before, after));
    });
    this.commit(
      steps.filter(({ placed }) => !removed.includes(placed)),
      removed,
    );
    const names = [...changed.map(({ node }) => node), ...removed.map(({ task }) => task.node), ...elsewhere];
    return [...new Set(names.map(({ name }) => name))];
  }

  /** Nothing for a node that is not to run here, or that the reconciler is to start. */
  private stepFor(node: WorkflowNode): Step | undefined {
    const { run, version, graph } = this;
    const behavior = behaviorOf(node, version.behaviors);
    const placed = this.stays(node.name) ? run.tasks.placed.get(node.name) : undefined;
    const isFixed = graph.isFixed(node.name);
    if (!placed) {
      if (!isFixed || !run.isOrigin) return undefined;
      return { node, behavior, placed: run.tasks.createFixed(node, behavior), fate: "added" };
    }
    const { task } = placed;
    const isRestarted = !version.fits?.(node) || task.node.routing.scheme !== node.routing.scheme;
    if (!isFixed && (isRestarted || (task instanceof ProcessorTask && task.phase === "new")))
      return undefined;
    const isKept = keepsOperator(task.node, node) || run.state.ownerOf(node.name)?.state === "done";
    return { node, behavior, placed, fate: isKept ? "kept" : "replaced" };
  }

  private async closeOld(leaving: readonly Placed[]): Promise<void> {
    // All at once, before any of them has held back an object that nothing would release.
    await Promise.all(
      leaving.map(({ task, group }) => {
        if (!group || !(task instanceof SensorTask)) return undefined;
        this.undo.push(() => group.add(task));
        return group.remove(task);
      }),
    );
    for (const { task } of leaving)
      if (task instanceof ProcessorTask && task.phase === "running")
        this.undo.push(await task.suspend(PATIENCE));
  }

  private async open(step: Step): Promise<void> {
    const { node, behavior, placed } = step;
    const { task } = placed;
    const { tasks } = this.run;
    if (task instanceof SensorTask) {
      placed.group ??= tasks.fixedSensors ?? tasks.createGroup([], placed.epoch);
      const { group } = placed;
      const before = { node: task.node, behavior: task.behavior };
      this.undo.push(async () => {
        await group.remove(task);
        task.setNode(before.node);
        task.setBehavior(before.behavior);
      });
      task.setNode(node);
      task.setBehavior(behavior);
      task.memory.position = undefined;
      await group.add(task);
    } else if (step.fate === "added") {
      this.undo.push(() => task.close());
      await task.open();
    } else if (task.phase === "running") {
      const executor = task.createExecutor(node);
      this.undo.push(() => retire(executor));
      step.executor = executor;
      if (keepsState(task.node, node)) executor.restore(snapshotOf(task.executor));
      await executor.open(behavior.params);
    }
  }

  private commit(steps: readonly Step[], removed: readonly Placed[]): void {
    const { run, version } = this;
    // In order, so that what a retiring fusion gives up reaches those after it before they retire.
    for (const { node, placed } of steps) {
      const { task } = placed;
      if (task instanceof SensorTask) task.setNode(node);
      else if (!keepsJunction(task.node, node)) task.rejoin(node);
    }
    this.onAdopted?.();
    run.adopt(version, () => {
      for (const { task } of removed) run.tasks.remove(task.node.name);
      for (const { placed, fate } of steps) if (fate === "added") run.tasks.place(placed);
    });
    for (const { node, behavior, placed, executor } of steps) {
      const { task, group } = placed;
      if (task instanceof ProcessorTask) task.revise(node, behavior, executor);
      else group?.setBehavior(task, behavior);
    }
    if (run.isOrigin) run.state.decide("inForce", true, version.serial);
  }

  private async rollBack(): Promise<void> {
    try {
      for (const step of this.undo.reverse()) await step();
    } catch (error) {
      void this.run.abort(error instanceof Error ? error : new Error(String(error)));
    }
  }
}
