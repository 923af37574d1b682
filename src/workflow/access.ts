import { type Diagnostic, MistakeError } from "../core/errors.ts";
import { askOperator } from "./behaviors.ts";
import type { WorkflowNode } from "./graph.ts";
import type { DraftNode } from "./node.ts";
import type { Mistakes } from "./place.ts";

/** Checks against the world outside, whose findings are reported with the rest. */
export interface AccessChecks {
  /** Says what is wrong, if anything, with a node's use of a grant such as `read:/data/a.csv`. */
  readonly checkAccess?: (grant: string, node: WorkflowNode) => Diagnostic | undefined;
  /** Is given the nodes whose parameters are right, and may throw a `MistakeError`. */
  readonly checkTogether?: (nodes: readonly WorkflowNode[]) => void;
}

/** False where the operator cannot say what it touches. */
function checkGrants({ node, place }: DraftNode, check: AccessChecks["checkAccess"]): boolean {
  return node.behaviors.every(({ params }) => {
    const grants = askOperator(place, "access", () => (node.operator?.access?.(params) ?? []).map(String));
    for (const grant of grants ?? []) {
      const mistake = check?.(grant, node);
      if (!mistake) continue;
      const granted = grant.slice(grant.indexOf(":") + 1);
      const param = Object.keys(params).find((name) => [params[name]].flat().includes(granted));
      (param ? place.at("with").at(param) : place.at("use")).report(mistake.message, mistake.hint);
    }
    return grants !== undefined;
  });
}

export function checkAccess(drafts: readonly DraftNode[], checks: AccessChecks, mistakes: Mistakes): void {
  const sound = drafts.filter((draft) => draft.understood && checkGrants(draft, checks.checkAccess));
  try {
    checks.checkTogether?.(sound.map(({ node }) => node));
  } catch (error) {
    if (!(error instanceof MistakeError)) throw error;
    for (const diagnostic of error.diagnostics) mistakes.add(diagnostic);
  }
}
