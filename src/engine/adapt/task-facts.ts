import { flawIn } from "../../core/plain-data.ts";
import { sizeOf } from "../../core/size.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { Seat } from "../../planner/placement/site.ts";
import type { RunController } from "../run/run-controller.ts";
import type { Behaviors } from "../run/version.ts";
import type { ProcessorTask } from "../task/processor-task.ts";

/** Looking into an object takes time, so it is done this seldom. */
const LOOK_GAP = SECOND;

/** What a plan needs to know of a node, besides its times. Only its owner can tell. */
export interface NodeFacts extends Pick<Seat, "thread" | "width"> {
  /** How many objects have come for its operator. */
  readonly offered: number;
  readonly mayMove: boolean;
  readonly mayChangeThread: boolean;
  /** If not, it must stay on the thread of the nodes that it reads. */
  readonly isInputPlain: boolean;
  readonly inputBytes?: number;
}

interface Look {
  readonly at: Micros;
  readonly behaviors: Behaviors;
  readonly inputBytes: number;
  readonly isInputPlain: boolean;
  readonly isStatePlain: boolean;
}

/** Keeps the facts of this peer's tasks. */
export class TaskFacts {
  private readonly run: RunController;
  private readonly looks = new WeakMap<ProcessorTask, Look>();

  constructor(run: RunController) {
    this.run = run;
  }

  /** A task has been called with this value. */
  note(task: ProcessorTask, value: unknown): void {
    const { run } = this;
    if (!run.peers && !run.options.threads?.canLoad) return;
    const at = run.clock.now();
    const earlier = this.looks.get(task);
    if (earlier && at - earlier.at < LOOK_GAP) return;
    const mayLeave = !run.graph.isFixed(task.node.name) || task.node.mayUseWorker === true;
    this.looks.set(task, {
      at,
      behaviors: run.planning.behaviors,
      inputBytes: sizeOf(value),
      isInputPlain: flawIn(value) === undefined,
      isStatePlain:
        mayLeave && flawIn(task.executor.keys.find(task.executor.keys.firstKey)?.state) === undefined,
    });
  }

  of(task: ProcessorTask): NodeFacts {
    const { graph, planning } = this.run;
    const { node } = task;
    const look = this.looks.get(task);
    const isPlain = look?.isInputPlain === true && look.isStatePlain;
    const isPinned = node.routing.scheme === "pinned";
    const isOnWorker = planning.threads.isOnWorker(task);
    return {
      offered: task.offered,
      thread: isOnWorker ? "worker" : task.worksApart ? "apart" : "main",
      width: task.worksApart ? (node.parallel ?? node.concurrency) : 1,
      mayMove: isPlain && isPinned && !graph.isFixed(node.name) && node.operator?.role !== "actuator",
      mayChangeThread: isPlain && planning.threads.mayChange(node) && (isOnWorker || !task.worksApart),
      isInputPlain: look?.isInputPlain ?? true,
      // Under another plan, objects have other sizes.
      inputBytes: look?.behaviors === planning.behaviors ? look.inputBytes : undefined,
    };
  }
}
