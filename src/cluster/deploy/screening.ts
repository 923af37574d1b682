import type { Rules } from "../../core/behavior.ts";
import type { HelperNode } from "../../engine/run/node-kinds.ts";
import { helperNode, type RemoteNode } from "../../engine/run/node-kinds.ts";
import type { Behavior, Workflow, WorkflowNode } from "../../workflow/graph.ts";

import type { Publication } from "../registry/entry.ts";
import type { SharedVersion } from "../run/deployment.ts";

/** What one peer makes of a publication. */
export interface Screening {
  /** Only the nodes that this peer may run have their operators. */
  readonly workflow: Workflow;
  /** Why it cannot run each of the others. */
  readonly refusals: ReadonlyMap<string, string>;
  /** The nodes that it may run, but whose files it lacks as yet. */
  readonly shortages: ReadonlyMap<string, string>;
}

/** Gives the nodes that lack their operators the behaviors that other peers see, and adds the origin's helpers. */
function aligned(workflow: Workflow, { name: workflowName, nodes, helpers = [] }: Publication): Workflow {
  const published = new Map(nodes.map((node) => [node.name, node]));
  const align = (node: WorkflowNode): RemoteNode => {
    const { behaviors: names = [], usesTimers } = published.get(node.name) ?? {};
    if (node.operator) return node;
    const named = (name: string): Behavior =>
      node.behaviors.find((behavior) => behavior.name === name) ?? { name, params: {}, rules: {} };
    return { ...node, usesTimers, behaviors: names.length > 0 ? names.map(named) : node.behaviors };
  };
  const present = new Set(workflow.nodes.map(({ name }) => name));
  const added = helpers.flatMap(({ name, inputs }): HelperNode[] => {
    const wired = inputs.map((input) => ({ ...input, name: input.node, optional: false, feedback: false }));
    return present.has(name) ? [] : [{ ...helperNode(name, wired), name, use: "kept" }];
  });
  return { ...workflow, name: workflowName, nodes: [...workflow.nodes.map(align), ...added] };
}

/** Gives a node's behaviors the cost rules that another peer has for them, in the same order. */
export function withRules(node: WorkflowNode, rules: readonly object[] = []): WorkflowNode {
  const behaviors = node.behaviors.map((each, rank) => ({
    ...each,
    rules: (rules[rank] as Rules | undefined) ?? each.rules,
  }));
  return { ...node, behaviors };
}

/** The version that a peer runs. A deployed node is retried, so it may be taken on while its file is still missing. */
export function versionOf(
  publication: Publication,
  serial: number,
  screening: Screening,
  isDeployed: boolean,
): SharedVersion {
  const { nodes, patience, unmeasured, keptOpen } = publication;
  const { refusals, shortages } = screening;
  const published = new Map(nodes.map((node) => [node.name, node]));
  const asPublished = (node: WorkflowNode): WorkflowNode => withRules(node, published.get(node.name)?.rules);
  const workflow = aligned(screening.workflow, publication);
  return {
    serial,
    workflow,
    patience,
    unmeasured,
    keptOpen,
    behaviors: Object.fromEntries(nodes.flatMap(({ name, planned }) => (planned ? [[name, planned]] : []))),
    fixed: new Set(workflow.nodes.flatMap(({ name }) => (published.get(name)?.isKept === false ? [] : name))),
    fits: ({ name }) => !refusals.has(name) && (isDeployed || !shortages.has(name)),
    poolOf: ({ name }) => published.get(name)?.pool ?? "",
    moduleOf: ({ name }) => published.get(name)?.module,
    // The publisher's rules have its profile in them, and every peer must plan alike.
    profiled: (ordered) => ({ ...ordered, nodes: ordered.nodes.map(asPublished) }),
  };
}
