import { ownMember } from "../../core/value-path.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";

import { variablesIn } from "../../workflow/variables.ts";
import { findOperator } from "../find-operator.ts";
import type { LoadOptions } from "../load-workflow.ts";
import { loadWorkflowInPart } from "../load-workflow.ts";
import { hashModule } from "../modules/module-sources.ts";

/** A node that will run on another peer may read variables that only that peer has. */
export function loadForMesh(path: string, options: LoadOptions, isDeployed: boolean): Promise<Workflow> {
  const isElsewhere = (node: unknown): boolean =>
    (isDeployed || ownMember(node, "where") !== undefined) &&
    variablesIn(node).some((name) => process.env[name] === undefined);
  return loadWorkflowInPart(path, options, isElsewhere);
}

/** Nothing for a built-in. */
export async function modulePathOf(
  { use, operator, modulePath }: WorkflowNode,
  { folder = "." }: Workflow,
): Promise<string | undefined> {
  if (use === undefined || operator) return modulePath;
  return ownMember(await findOperator(use, folder), "modulePath") as string | undefined;
}

/** The content hash of a node's module, or nothing for a built-in. */
export async function moduleHashOf(node: WorkflowNode, workflow: Workflow): Promise<string | undefined> {
  const path = await modulePathOf(node, workflow);
  return path === undefined ? undefined : hashModule(path);
}
