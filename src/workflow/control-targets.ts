import { MistakeError } from "../core/errors.ts";
import type { Workflow } from "./graph.ts";
import type { DraftNode } from "./node.ts";
import { adjustableParam, boundParam, nodeNamed } from "./orders.ts";

/** Reports each `control` node whose target is missing, or is not safe to change while running. */
export function checkControlTargets(workflow: Workflow, drafts: ReadonlyMap<string, DraftNode>): void {
  for (const { node, place, understood } of drafts.values()) {
    if (node.use !== "control" || !understood) continue;
    for (const param of ["set", "pin"] as const) {
      const target = node.behaviors[0]?.params[param];
      // A node whose operator is wrong, or is on another peer, cannot say what it has.
      if (typeof target !== "string" || drafts.get(target.split(".")[0] as string)?.understood === false)
        continue;
      try {
        if (param === "pin") nodeNamed(workflow, target);
        else if (!boundParam(workflow, target)) adjustableParam(workflow, target);
      } catch (error) {
        if (!(error instanceof MistakeError)) throw error;
        for (const { message, hint } of error.diagnostics) place.at("with").at(param).report(message, hint);
      }
    }
  }
}
