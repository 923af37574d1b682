import { messageOf } from "../../core/errors.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { RunController } from "../run/run-controller.ts";
import { type Executor, retire, snapshotOf } from "../task/executor.ts";
import type { ProcessorTask } from "../task/processor-task.ts";

/** Moves this peer's operators between the main thread and workers, as the run state says, and loses no object. */
export class ThreadChanges {
  private readonly run: RunController;
  private readonly onWorkers = new WeakSet<Executor>();
  private readonly changing = new Set<ProcessorTask>();
  /** The nodes whose operators would not open on the other thread. */
  private readonly failed = new Set<string>();

  constructor(run: RunController) {
    this.run = run;
  }

  mayChange(node: WorkflowNode): boolean {
    const { cores = 1, canLoad } = this.run.options.threads ?? {};
    const isOpen = node.mayUseWorker === true && node.routing.scheme === "pinned" && node.concurrency === 1;
    return isOpen && cores > 1 && !this.failed.has(node.name) && canLoad?.(node) === true;
  }

  isOnWorker(task: ProcessorTask): boolean {
    return this.onWorkers.has(task.executor);
  }

  follow(): void {
    const { state, tasks, isUpToDate, isSettling } = this.run;
    if (!isUpToDate || isSettling) return;
    for (const task of tasks.processors()) {
      const { node, phase } = task;
      // An edit may have written `thread: main` since.
      const toWorker = this.mayChange(node) && state.get("onWorker", node.name)?.value === true;
      if (toWorker === this.isOnWorker(task) || this.changing.has(task) || this.failed.has(node.name))
        continue;
      if (phase !== "running" || task.outlet(MAIN_PORT).ended) continue;
      this.changing.add(task);
      void this.change(task, toWorker).finally(() => this.changing.delete(task));
    }
  }

  private async change(task: ProcessorTask, toWorker: boolean): Promise<void> {
    const { run } = this;
    const { node, behavior, executor: old } = task;
    const next = task.createExecutor({ ...node, thread: toWorker ? "worker" : "main" });
    // Whatever else changes the task meanwhile wins, and the plan asks again.
    const isUnchanged = (): boolean =>
      run.isUpToDate &&
      !run.isSettling &&
      task.phase === "running" &&
      task.executor === old &&
      task.behavior === behavior &&
      !task.outlet(MAIN_PORT).ended;
    let resume: (() => void) | undefined;
    try {
      // Starting a thread takes long, so objects flow until it is there.
      await next.open(behavior.params);
      await next.close();
      if (!isUnchanged()) return;
      resume = task.pause();
      await new Promise<void>((resolve) => task.whenQuiet(resolve));
      const snapshot = snapshotOf(old);
      next.restore(snapshot);
      await next.open(behavior.params);
      if (!isUnchanged() || old.reached !== snapshot.reached) return;
      if (toWorker) this.onWorkers.add(next);
      resume = undefined;
      task.revise(node, behavior, next);
      if (!run.peers) run.planning.adapter?.onMove(node.name);
    } catch (error) {
      this.failed.add(node.name);
      task.log.warn(`It stays on its thread, since it did not open on another: ${messageOf(error)}`);
    } finally {
      resume?.();
      if (task.executor !== next) await Promise.resolve(retire(next)).catch(() => {});
    }
  }
}
