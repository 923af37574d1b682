import { FaultError, messageOf } from "../../core/errors.ts";
import type { NodeSnapshot } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { Stage } from "../peer/stage.ts";
import type { Capture } from "./checkpointer.ts";

/** Whether a node's operator has no state, and objects leave its queue in the order that they entered. */
export function canBeCapturedInPassing({ operator, inputs, fusion, queue }: WorkflowNode): boolean {
  const isStateless = !operator || ("stateless" in operator && operator.stateless === true);
  return isStateless && (inputs.length === 1 || fusion !== undefined) && queue.overflow !== "drop-newest";
}

/** Exact between two calls of the operator. */
export function captureWhole(stage: Stage): Capture {
  return { stage: snapshotOf(stage), isThrough: () => true };
}

/**
 * Leaves out the objects that are queued or under way, and holds good once they are through. So the operator
 * need not pause for it, and no frame goes into it.
 */
export function captureInPassing(stage: Stage): Capture {
  const snapshot = snapshotOf(stage);
  const { entered } = flowOf(stage);
  return {
    stage: { ...snapshot, input: { ...snapshot.input, queued: [] } },
    isThrough: () => flowOf(stage).left >= entered,
  };
}

/** How many objects have entered the operator's queue, and how many have been dealt with. */
function flowOf(stage: Stage): { readonly entered: number; readonly left: number } {
  const { received, queued, fusion } = stage.stats();
  const held = Object.values(fusion?.inputs ?? {}).reduce((sum, input) => sum + input.held, 0);
  const entered = fusion?.fused ?? received;
  return { entered, left: entered - (queued - held) };
}

function snapshotOf(stage: Stage): NodeSnapshot {
  try {
    return stage.snapshot();
  } catch (cause) {
    const message = `Its state must be plain data, so that it can move to another peer: ${messageOf(cause)}`;
    throw new FaultError("unsendable", message, { cause });
  }
}
