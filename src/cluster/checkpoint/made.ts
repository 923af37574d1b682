import { hashText } from "../../core/hash.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { NodeSnapshot } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { SharedVersion } from "../run/deployment.ts";
import type { Checkpoint } from "../run/messages.ts";

/**
 * `operator` stays the same through an edit that lets a node keep its state, and `wiring` through one that lets it
 * keep what its fusion holds.
 */
export function madeOf(node: WorkflowNode, version: SharedVersion): Checkpoint["made"] {
  const { use, operator, behaviors, inputs, fusion } = node;
  const fixed = Object.entries(behaviors[0]?.params ?? {}).filter(
    ([name]) => !operator?.params?.[name]?.adjustable,
  );
  return {
    version: version.serial,
    operator: hashText(JSON.stringify([use, version.moduleOf?.(node), fixed])),
    wiring: hashText(JSON.stringify([inputs, fusion])),
  };
}

/** Takes out of a checkpoint from before an edit whatever that edit would have made the running task forget. */
export function suitedTo(
  { made, task }: Checkpoint,
  keys: KeyRecord[],
  now: Checkpoint["made"],
): [NodeSnapshot, KeyRecord[]] {
  const snapshot = task as NodeSnapshot;
  if (made.version === now.version) return [snapshot, keys];
  return [
    made.wiring === now.wiring ? snapshot : { ...snapshot, junction: undefined },
    made.operator === now.operator ? keys : [],
  ];
}
