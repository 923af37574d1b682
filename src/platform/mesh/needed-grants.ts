import { ownMember } from "../../core/value-path.ts";
import { checkWorkflow, type OperatorAnswer } from "../../workflow/check.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { variablesIn } from "../../workflow/variables.ts";
import { packModule } from "../modules/pack-module.ts";
import { accessOf, variablesOf } from "./grants.ts";
import { modulePathOf } from "./modules.ts";

/** What a peer must give one node. */
export interface NodeGrants {
  readonly node: string;
  readonly where: WorkflowNode["where"];
  readonly allow: readonly string[];
  /** The packages that do not travel with its code. */
  readonly packages: readonly string[];
  /** Variables that are not set here, so that the grants which depend on its parameters are not known. */
  readonly unset: readonly string[];
}

/** Leaves out the nodes that need nothing. Paths are as written, since on a peer they start from its own folder. */
export async function grantsNeededBy(workflow: Workflow): Promise<NodeGrants[]> {
  const { definition } = workflow;
  const loaded = new Map(workflow.nodes.map((node) => [node.name, node]));
  const findOperator = (_use: string, name: string): OperatorAnswer => {
    const { operator, modulePath } = loaded.get(name) ?? {};
    return operator ? { operator, modulePath } : "elsewhere";
  };
  const { nodes } = checkWorkflow(definition, {
    env: process.env,
    resolvePath: (path) => path,
    findOperator,
  });
  const needsOf = async (node: WorkflowNode): Promise<NodeGrants> => {
    const written = ownMember(definition?.nodes, node.name);
    const path = await modulePathOf(node, workflow);
    const packed = path === undefined ? undefined : await packModule(path).catch(() => undefined);
    const variables = variablesOf(written).map((name) => `env:${name}`);
    return {
      node: node.name,
      where: node.where,
      allow: [...new Set([...(path === undefined ? [] : ["code"]), ...variables, ...accessOf(node)])],
      packages: packed?.needs ?? [],
      unset: [...new Set(variablesIn(written))].filter((name) => process.env[name] === undefined),
    };
  };
  return (await Promise.all(nodes.map(needsOf))).filter(({ allow }) => allow.length > 0);
}
