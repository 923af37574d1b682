import { setImmediate as nextTurn } from "node:timers/promises";
import { within } from "../../core/clock.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { MILLISECOND } from "../../core/time.ts";
import { isElsewhere, isHelper } from "../../engine/run/node-kinds.ts";
import type { RunController } from "../../engine/run/run-controller.ts";
import type { StateChanges } from "../../engine/run/state-reader.ts";
import { StateReader } from "../../engine/run/state-reader.ts";
import type { Version } from "../../engine/run/version.ts";
import type { NodeState, Task } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import { StateStore } from "./state-store.ts";

const INTERVAL_MS = 200;
const PATIENCE = 50 * MILLISECOND;
/** Each save in a mesh asks the nodes' owners. */
const MESH_INTERVAL_MS = 500;

/**
 * Saves the state of each node of a run that this peer has the operator for, wherever the node runs now. After a
 * restart of a whole mesh, any peer of its pool may be its owner.
 */
class StateSaver {
  private readonly run: RunController;
  private readonly store: StateStore;
  /** The tasks whose calls it is waiting for. */
  private readonly asked = new Set<Task>();
  private readonly reader = new StateReader();
  private readonly unsaveable = new Set<string>();
  private saving = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isFailing = false;

  constructor(run: RunController, store: StateStore) {
    this.run = run;
    this.store = store;
    run.savedStateOf = (node) => this.recall(node);
    run.state.decide("saver", true, 0, run.self);
    run.afterwards(() => this.close());
    this.schedule();
  }

  /** A failure is a warning, and the next save tries again. */
  save(): Promise<void> {
    this.saving = this.saving.then(async () => {
      await this.gather();
      const written = this.write();
      const failure = await written.then(() => undefined, messageOf);
      if (failure && !this.isFailing) this.run.options.report({ type: "warning", message: failure });
      this.isFailing = failure !== undefined;
      this.schedule();
    });
    return this.saving;
  }

  private async close(): Promise<void> {
    await this.saving;
    clearTimeout(this.timer);
    await this.gather();
    await this.write(true);
  }

  private schedule(): void {
    const { peers, phase } = this.run;

    clearTimeout(this.timer);
    if (phase === "closing" || phase === "closed") return;
    this.timer = setTimeout(() => void this.save(), peers ? MESH_INTERVAL_MS : INTERVAL_MS).unref();
  }

  private recall(node: WorkflowNode): NodeState | undefined {
    const { version, clock, options } = this.run;
    const saved = this.store.recall(version.workflow, node, clock.now());
    if (saved !== "changed") return saved;
    const message = "Its operator or parameters have changed since its state was saved, so it starts afresh.";
    options.report({ type: "warning", node: node.name, message });
    return undefined;
  }

  /** Takes in what has changed. State that is new to it comes a slice at a time. */
  private async gather(): Promise<void> {
    const { run, store } = this;
    const { version } = run;
    const nodes = version.workflow.nodes.filter((node) => !isElsewhere(node) && !isHelper(node));
    const readings = nodes.flatMap((node) => {
      const task = run.tasks.find(node.name);
      return task ? this.readHere(version, node, task) : [];
    });
    for (let rest = nodes.filter(({ name }) => !run.tasks.find(name)); run.peers && rest.length > 0; ) {
      const states = await run.peers.readStates(new Map(rest.map(({ name }) => [name, store.nextFor(name)])));
      rest = rest.filter((node) => this.remember(version, node, states.get(node.name)));
    }
    // One operator that is slow to come to rest must not hold up the saving of the others.
    await (run.phase === "running"
      ? within(realClock, PATIENCE, Promise.all(readings))
      : Promise.all(readings));
  }

  private async readHere(version: Version, node: WorkflowNode, task: Task): Promise<void> {
    if (this.asked.has(task) && this.run.phase === "running") return;
    this.asked.add(task);
    try {
      while (this.remember(version, node, await this.reader.read(task, this.store.nextFor(node.name))))
        await nextTurn();
    } catch (error) {
      this.warnOfFlaw(node, error);
    }
    this.asked.delete(task);
  }

  /** Says whether more slices are to come. */
  private remember(version: Version, node: WorkflowNode, changes: StateChanges | undefined): boolean {
    // During an edit, the state may be another operator's.
    if (!changes || version !== this.run.version || this.run.isApplying) return false;
    try {
      this.store.remember(version.workflow, node, changes);
    } catch (error) {
      this.warnOfFlaw(node, error);
    }
    return !changes.keys.isWhole;
  }

  private warnOfFlaw({ name }: WorkflowNode, error: unknown): void {
    const message = `Its state is not plain data, and cannot be saved: ${messageOf(error)}`;
    if (!this.unsaveable.has(name)) this.run.options.report({ type: "warning", node: name, message });
    this.unsaveable.add(name);
  }

  private write(isLast = false): Promise<void> {
    const { store } = this;
    return store.save(isLast).catch((error) => {
      throw new FaultError("state-unsaved", `State cannot be saved in ${store.file}: ${messageOf(error)}`);
    });
  }
}

/**
 * Restores a run's state from `folder` before its start, and saves it from then on. Gives a function that saves it
 * at once.
 */
export async function keepState(run: RunController, folder: string): Promise<() => Promise<void>> {
  const saver = new StateSaver(run, await StateStore.open(folder, run.version.workflow.name));
  return () => saver.save();
}
