import { MistakeError, messageOf } from "../core/errors.ts";
import { MAIN_PORT } from "../core/stream.ts";
import { control } from "../operators/control.ts";
import type { Workflow } from "../workflow/graph.ts";
import { adjustableParam, nodeNamed } from "../workflow/orders.ts";
import { tapOf } from "./channel/outlet.ts";
import { blameNode } from "./task/node-error.ts";
import type { ProcessorTask } from "./task/processor-task.ts";

/** Refuses a `control` node whose target is missing or not safe to change. */
export function checkControls(workflow: Workflow): void {
  for (const node of workflow.nodes) {
    if (node.operator !== control) continue;
    try {
      const { set, pin } = node.behaviors[0]?.params ?? {};
      if (typeof set === "string") adjustableParam(workflow, set);
      if (typeof pin === "string") nodeNamed(workflow, pin);
    } catch (error) {
      throw blameNode(error, node);
    }
  }
}

const obeyed = new WeakSet<ProcessorTask>();

/** Gives `obey` each order from the `control` nodes among these. An order that it refuses is counted. */
export function listenToControls(
  parts: readonly ProcessorTask[],
  obey: (order: unknown, from: string) => void,
): void {
  for (const part of parts) {
    if (part.node.operator !== control || obeyed.has(part)) continue;
    obeyed.add(part);
    const tap = tapOf((order) => {
      try {
        // A reload may have given the node another operator since.
        if (part.node.operator === control) obey(order, part.node.name);
      } catch (error) {
        if (!(error instanceof MistakeError)) throw error;
        part.log.drop("refused", messageOf(error));
      }
    });
    part.outlet(MAIN_PORT).connect(tap);
  }
}
