import type { Workflow } from "../../workflow/graph.ts";
import type { Mode } from "../task/environment.ts";

/** Whether there is a goal to hold, and anything to hold it with. Input that is not timed keeps one plan. */
export function isAdaptable({ goal, nodes }: Workflow, mode: Mode): boolean {
  // Naming only where the outcome is taken, as a recording does, states no goal.
  const isStated = goal && (goal.maximize ?? goal.minimize ?? goal.atMost ?? goal.atLeast) !== undefined;
  if (mode === "recorded" || !isStated) return false;
  return goal.atMost?.delay !== undefined || nodes.some(({ behaviors, pin }) => behaviors.length > 1 && !pin);
}
