import { FaultError, messageOf } from "../../core/errors.ts";
import type { NodeSnapshot, ProcessorTask } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";

/** A task's state at one moment. */
export interface Capture {
  readonly task: NodeSnapshot | undefined;
  /** Whether the node has dealt with the objects that it had taken in and that `task` leaves out. */
  isThrough(): boolean;
}

/** Whether a node's operator has no state, and objects leave its queue in the order that they entered. */
export function canBeCapturedInPassing({ operator, inputs, fusion, queue }: WorkflowNode): boolean {
  const isStateless = !operator || ("stateless" in operator && operator.stateless === true);
  return isStateless && (inputs.length === 1 || fusion !== undefined) && queue.overflow !== "drop-newest";
}

/** Exact between two calls of the operator. */
export function captureWhole(task: ProcessorTask): Capture {
  return { task: snapshotOf(task), isThrough: () => true };
}

/**
 * Leaves out the objects that are queued or under way, and holds good once they are through. So the operator
 * need not pause for it, and no frame goes into it.
 */
export function captureInPassing(task: ProcessorTask): Capture {
  const snapshot = snapshotOf(task);
  const { entered } = flowOf(task);
  return {
    task: { ...snapshot, input: { ...snapshot.input, queued: [] } },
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

function snapshotOf(task: ProcessorTask): NodeSnapshot {
  try {
    return task.snapshot();
  } catch (cause) {
    const message = `Its state must be plain data, so that it can move to another peer: ${messageOf(cause)}`;
    throw new FaultError("unsendable", message, { cause });
  }
}
