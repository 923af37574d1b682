import type { Aim } from "./aim.ts";
import { column, type Domains, firstTurnOf, type Model, type ModelNode, type Option } from "./model.ts";
import { combined, costAt, flowAt } from "./rules.ts";

/**
 * Each node in turn takes the option with the best value of the objective there, and the least resource among
 * equals. For precision, size and frequency with no limits or loops that is optimal, since no rule ever falls.
 */
export function greedyPlan({ nodes, domains, loops }: Model, { measure, maximize }: Aim): Domains {
  const flow = measure === "precision" || measure === "frequency" ? measure : "size";
  const ceiling = flow === "precision" ? 1 : Infinity;
  const values = column(nodes.length);
  const sizes = column(nodes.length);
  return domains.map((options, index) => {
    const node = nodes[index] as ModelNode;
    const { inputs, lead } = loops.length > 0 ? firstTurnOf(node, index) : node;
    const inSize = inputs.length > 0 ? combined("sum", sizes, inputs, lead) : 0;
    let best: Option | undefined;
    let bestCost = Infinity;
    let bestResource = Infinity;
    for (const option of options) {
      const size = flowAt(option.size, combined(option.size.combine, sizes, inputs, lead));
      const resource = costAt(option.resource, inSize, size);
      const rule = option[flow];
      let value = resource;
      if (measure === flow)
        value = Math.min(ceiling, flowAt(rule, combined(rule.combine, values, inputs, lead)));
      else if (measure === "delay") value = costAt(option.delay, inSize, size);
      const cost = maximize ? -value : value;
      if (best && (cost > bestCost || (cost === bestCost && resource >= bestResource))) continue;
      best = option;
      bestCost = cost;
      bestResource = resource;
      values[index] = value;
      sizes[index] = size;
    }
    return [best as Option];
  });
}
