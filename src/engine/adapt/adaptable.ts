import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Mode } from "../task/environment.ts";
import { needsReopening } from "../task/params-change.ts";

/** Whether there is a goal to hold, and anything to hold it with. Input that is not timed keeps one plan. */
export function isAdaptable({ goal, nodes }: Workflow, mode: Mode): boolean {
  // Naming only where the outcome is taken, as a recording does, states no goal.
  const isStated = goal && (goal.maximize ?? goal.minimize ?? goal.atMost ?? goal.atLeast) !== undefined;
  if (mode === "recorded" || !isStated) return false;
  return goal.atMost?.delay !== undefined || nodes.some(({ behaviors, pin }) => behaviors.length > 1 && !pin);
}

/** Pins each sensor that would have to close for a switch, and so miss objects. */
export function withSensorsKeptOpen(
  workflow: Workflow,
  behaviors: Readonly<Record<string, string>>,
): Workflow {
  const keptOpen = (node: WorkflowNode): WorkflowNode => {
    const first = node.behaviors[0]?.params ?? {};
    // A peer that lacks the operator cannot tell.
    const reopens =
      !node.operator || node.behaviors.some(({ params }) => needsReopening(node.operator, first, params));
    return node.inputs.length === 0 && reopens ? { ...node, pin: node.pin ?? behaviors[node.name] } : node;
  };
  return { ...workflow, nodes: workflow.nodes.map(keptOpen) };
}
