import type { Aim } from "./aim.ts";
import { Evaluation } from "./evaluation.ts";
import { hasRules, type Model, type ModelNode, mistake } from "./model.ts";
import { nodesThatMatter } from "./unmeasured.ts";

/**
 * Refuses a loop that has no fixed point under some choice of behaviors. A size or rate that the goal does not
 * depend on is taken from the loop's first turn instead, if `tolerant` or if no rule at all speaks of it.
 */
export function checkLoops(model: Model, aim: Aim, tolerant: boolean): void {
  if (model.loops.length === 0) return;
  const matter = nodesThatMatter(model, aim);
  const most = new Evaluation(model, "most");
  for (;;) {
    const { unsettled } = most.sweep(model.domains);
    if (!unsettled) return;
    const { node, measure } = unsettled;
    const loop = model.loops.find(({ last }) => last >= node);
    if (
      loop &&
      !loop.open.has(measure) &&
      !matter[measure].has(node) &&
      (tolerant || !hasRules(model.domains, measure, 0, loop.last))
    ) {
      loop.open.add(measure);
      continue;
    }
    const { name, location } = (model.nodes[node] as ModelNode).source;
    throw mistake(
      `The feedback loop through node "${name}" has no fixed point: its ${measure} grows on every turn.`,
      `Give a node in the loop a fixed ${measure}, or gains that multiply to less than 1, in each of its behaviors.`,
      location,
    );
  }
}
