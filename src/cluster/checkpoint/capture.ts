import { FaultError, messageOf } from "../../core/errors.ts";
import type { KeyChanges, KeyFeed } from "../../engine/task/key-changes.ts";
import { NO_KEYS } from "../../engine/task/key-changes.ts";
import type { NodeSnapshot, ProcessorTask } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";

/** A task's state at one moment. */
export interface Capture {
  /** Absent where `keys` is only a slice, and where there is nothing to keep. */
  readonly task: NodeSnapshot | undefined;
  readonly keys: KeyChanges;
  /** Objects that it leaves out, and that are not to be given again. */
  readonly atRisk?: number;
  /** Whether the node has dealt with the objects that it had taken in and that `task` leaves out. */
  isThrough(): boolean;
}

/** Whether a node's operator has no state, and objects leave its queue in the order that they entered. */
export function canBeCapturedInPassing({ operator, inputs, fusion, queue }: WorkflowNode): boolean {
  const isStateless = !operator || ("stateless" in operator && operator.stateless === true);
  return isStateless && (inputs.length === 1 || fusion !== undefined) && queue.overflow !== "drop-newest";
}

/** Takes the queue and the keys that have changed. The operator must be between two calls. */
export function captureWhole(task: ProcessorTask, feed: KeyFeed): Capture {
  const keys = plainly(() => feed.take(task.executor.keys));
  return { task: keys.isWhole ? plainly(() => task.snapshot()) : undefined, keys, isThrough: () => true };
}

/** For a paused task: leaves out what waits in its queue, so that a successor does not act on it. */
export function captureAtMostOnce(task: ProcessorTask, feed: KeyFeed): Capture {
  const whole = captureWhole(task, feed);
  if (!whole.task) return whole;
  const { input } = whole.task;
  return { ...whole, task: { ...whole.task, input: { ...input, queued: [] } }, atRisk: input.queued.length };
}

/**
 * Leaves out the objects that are queued or under way, and holds good once they are through. So the operator
 * need not pause for it, and no frame goes into it.
 */
export function captureInPassing(task: ProcessorTask): Capture {
  const snapshot = plainly(() => task.snapshot());
  const { entered } = flowOf(task);
  return {
    task: { ...snapshot, input: { ...snapshot.input, queued: [] } },
    keys: NO_KEYS,
    isThrough: () => flowOf(task).left >= entered,
  };
}

/** How many objects have entered the operator's queue, and how many have been dealt with. */
function flowOf(task: ProcessorTask): { readonly entered: number; readonly left: number } {
  const { received, queued, fusion } = task.stats();
  const held = Object.values(fusion?.inputs ?? {}).reduce((sum, input) => sum + input.held, 0);
  const entered = fusion?.fused ?? received;
  return { entered, left: entered - (queued - held) };
}

function plainly<Copy>(copy: () => Copy): Copy {
  try {
    return copy();
  } catch (cause) {
    const message = `Its state must be plain data, so that it can move to another peer: ${messageOf(cause)}`;
    throw new FaultError("unsendable", message, { cause });
  }
}
