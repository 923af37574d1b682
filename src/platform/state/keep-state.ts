import { FaultError, messageOf } from "../../core/errors.ts";
import { isElsewhere } from "../../engine/run/graph.ts";
import type { RunController } from "../../engine/run/run-controller.ts";
import type { Version } from "../../engine/run/version.ts";
import type { NodeState } from "../../engine/task/processor-task.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { StateStore } from "./state-store.ts";

const LEAST_INTERVAL_MS = 200;
/** Each save in a mesh asks the nodes' owners. */
const LEAST_MESH_INTERVAL_MS = 500;
/** Large state is saved less often, so that saving takes no more than a twentieth of the time. */
const INTERVAL_PER_WORK = 20;
const LONGEST_INTERVAL_MS = 10_000;

/**
 * Saves the state of each node of a run that this peer has the operator for, wherever the node runs now. After a
 * restart of a whole mesh, any peer of its pool may be its owner.
 */
class StateSaver {
  private readonly run: RunController;
  private readonly store: StateStore;
  /** The tasks whose calls it is waiting for. */
  private readonly asked = new Set<ProcessorTask>();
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
    this.schedule(0);
  }

  /** A failure is a warning, and the next save tries again. */
  save(): Promise<void> {
    this.saving = this.saving.then(async () => {
      const start = performance.now();
      await this.gather();
      const written = this.write();
      this.schedule(performance.now() - start);
      const failure = await written.then(() => undefined, messageOf);
      if (failure && !this.isFailing) this.run.options.report({ type: "warning", message: failure });
      this.isFailing = failure !== undefined;
    });
    return this.saving;
  }

  private async close(): Promise<void> {
    await this.saving;
    clearTimeout(this.timer);
    await this.gather();
    await this.write();
  }

  private schedule(workMs: number): void {
    const { peers, phase } = this.run;
    const intervalMs = Math.max(
      peers ? LEAST_MESH_INTERVAL_MS : LEAST_INTERVAL_MS,
      INTERVAL_PER_WORK * workMs,
    );
    clearTimeout(this.timer);
    if (phase === "closing" || phase === "closed") return;
    this.timer = setTimeout(() => void this.save(), Math.min(intervalMs, LONGEST_INTERVAL_MS)).unref();
  }

  private recall(node: WorkflowNode): NodeState | undefined {
    const { version, clock, options } = this.run;
    const saved = this.store.recall(version.workflow, node, clock.now());
    if (saved !== "changed") return saved;
    const message = "Its operator or parameters have changed since its state was saved, so it starts afresh.";
    options.report({ type: "warning", node: node.name, message });
    return undefined;
  }

  private async gather(): Promise<void> {
    const { run, asked } = this;
    const { version } = run;
    const nodes = version.workflow.nodes.filter((node) => node.inputs.length > 0 && !isElsewhere(node));
    for (const node of nodes) {
      const task = run.tasks.find(node.name);
      if (!(task instanceof ProcessorTask) || (asked.has(task) && task.phase === "running")) continue;
      asked.add(task);
      // One operator that is slow to come to rest must not hold up the saving of the others.
      void task.withState((state) => this.remember(version, node, state)).finally(() => asked.delete(task));
    }
    const elsewhere = nodes.filter(({ name }) => !run.tasks.find(name));
    if (!run.peers || elsewhere.length === 0) return;
    const states = await run.peers.readStates(elsewhere.map(({ name }) => name));
    for (const node of elsewhere) this.remember(version, node, states.get(node.name));
  }

  private remember(version: Version, node: WorkflowNode, state: NodeState | undefined): void {
    // During an edit, the state may be another operator's.
    if (!state || version !== this.run.version || this.run.isApplying) return;
    try {
      this.store.remember(version.workflow, node, state);
    } catch (error) {
      const message = `Its state is not plain data, and cannot be saved: ${messageOf(error)}`;
      if (!this.unsaveable.has(node.name))
        this.run.options.report({ type: "warning", node: node.name, message });
      this.unsaveable.add(node.name);
    }
  }

  private write(): Promise<void> {
    const { store } = this;
    return store.save().catch((error) => {
      throw new FaultError("state-unsaved", `State cannot be saved in ${store.file}: ${messageOf(error)}`);
    });
  }
}

/** Gives a run that has yet to start the state in `folder`, and saves it from then on. Gives what saves it at once. */
export async function keepState(run: RunController, folder: string): Promise<() => Promise<void>> {
  const saver = new StateSaver(run, await StateStore.open(folder, run.version.workflow.name));
  return () => saver.save();
}
