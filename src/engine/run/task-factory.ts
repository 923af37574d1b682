import type { Eventually } from "../../core/eventually.ts";
import { guarded } from "../../core/eventually.ts";
import type { Behavior, QueueSettings, WorkflowNode } from "../../workflow/graph.ts";
import { SensorTask } from "../sensors/sensor-task.ts";
import type { Environment, Mode } from "../task/environment.ts";
import type { Task } from "../task/processor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import type { ProcessorLinks } from "./peers.ts";
import type { RunController } from "./run-controller.ts";
import { generationOf } from "./run-state.ts";

const SHORT_QUEUE = { size: 512, bytes: 2 * 2 ** 20, overflow: "block" } as const;

/** A queue that blocks loses nothing by being short, and all that it holds goes into each checkpoint. */
function queueOfMovable({ queue, inputs }: WorkflowNode, mode: Mode): QueueSettings {
  // A loop's queue bounds what it may feed back, so there the size is part of the result.
  if (inputs.some(({ feedback }) => feedback)) return queue;
  if (mode === "recorded") return SHORT_QUEUE;
  if (queue.overflow !== "block" || queue.maxAge !== undefined) return queue;
  const { size, bytes } = SHORT_QUEUE;
  return { ...queue, size: Math.min(queue.size, size), bytes: Math.min(queue.bytes, bytes) };
}

/** Makes a run's tasks, with all that they need from outside. */
export class TaskFactory {
  private readonly run: RunController;
  private readonly wakeFixed: () => void;

  /** `wakeFixed` is told that a task which cannot move may wait for other progress than before. */
  constructor(run: RunController, wakeFixed: () => void) {
    this.run = run;
    this.wakeFixed = wakeFixed;
  }

  create(node: WorkflowNode, behavior: Behavior, epoch: number, isFixed: boolean): Task {
    const { run } = this;
    const { mode, peers } = run;
    const own: Environment = {
      ...run.environmentFor(node),
      wake: isFixed ? this.wakeFixed : () => this.wakeMovable(node.name),
      fail: (error) => run.fail(task.node, error, false),
      queueOf: isFixed ? undefined : (edited) => queueOfMovable(edited, mode),
    };
    const environment = peers?.equip(node, own, epoch, isFixed) ?? own;
    // A recording is read again from its start by each owner, and must give the same ids.
    const incarnation = mode !== "live" ? 0 : isFixed ? generationOf(epoch) - 1 : epoch;
    const task: Task =
      node.inputs.length === 0
        ? new SensorTask(node, behavior, environment, incarnation)
        : new ProcessorTask(node, behavior, environment);
    return task;
  }

  /** Runs work on a task, and takes a throw as that node's failure. */
  attempt(task: ProcessorTask, work: () => Eventually): Eventually {
    return guarded(work, (error) => this.run.fail(task.node, error, task.phase === "opening"));
  }

  private wakeMovable(name: string): void {
    const { group, links } = this.run.tasks.placed.get(name) ?? {};
    if (group) group.wake();
    else (links as ProcessorLinks | undefined)?.followUp();
  }
}
