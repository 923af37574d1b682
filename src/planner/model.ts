import type { Rules } from "../core/behavior.ts";
import { type Location, MistakeError } from "../core/errors.ts";
import { suggest } from "../core/suggest.ts";
import type { Behavior, Workflow, WorkflowNode } from "../workflow/graph.ts";
import { type FullRules, fullRules } from "./rules.ts";
import { rulesFault } from "./weights.ts";

export const MOST_NODES = 10_000;
const MOST_BEHAVIORS = 100_000;
const MOST_EDGES = 100_000;

/** A behavior that a plan may pick. */
export interface Option extends FullRules {
  readonly behavior: Behavior;
}

/** The options still open at each node. A plan has exactly one at each. */
export type Domains = readonly (readonly Option[])[];

/** Nodes, by their index in the model. `lead` is one of them, unless there are none. */
export interface Sources {
  readonly inputs: readonly number[];
  readonly lead: number;
}

export interface ModelNode extends Sources {
  readonly source: WorkflowNode;
  /** The inputs whose delay counts: all but feedback. */
  readonly timedInputs: readonly number[];
}

/** A run of nodes that feedback ties together, so that it must be swept until it settles. */
export interface Loop {
  readonly first: number;
  readonly last: number;
  /** Measures that are taken from the first turn, with nothing fed back. */
  readonly open: Set<"size" | "frequency">;
}

/** A workflow as numbers. */
export interface Model {
  readonly nodes: readonly ModelNode[];
  readonly domains: Domains;
  /** The nodes that the outcome is taken over. */
  readonly ends: readonly number[];
  readonly loops: readonly Loop[];
}

/** Whether a node gives results at its lead's rate. Under `combine`, as in a merge, every input causes them. */
export function followsLead({ fusion }: WorkflowNode): boolean {
  return fusion !== undefined && fusion.match !== "combine";
}

/** What a node reads on a loop's first turn, when nothing has been fed back yet. */
export function firstTurnOf({ inputs, lead }: Sources, index: number): Sources {
  const early = inputs.filter((input) => input < index);
  return { inputs: early, lead: lead < index ? lead : (early[0] ?? -1) };
}

/** Whether any option of the nodes from `first` to `last` gives a rule for a measure. */
export function hasRules(domains: Domains, measure: keyof Rules, first: number, last: number): boolean {
  return domains
    .slice(first, last + 1)
    .some((options) => options.some(({ behavior }) => behavior.rules[measure] !== undefined));
}

/** One number for each of `count` things. NaN makes the engine store doubles from the start. */
export function column(count: number): number[] {
  return new Array<number>(count).fill(Number.NaN);
}

export function mistake(message: string, hint: string, location: Location | undefined): MistakeError {
  return new MistakeError({ message, hint, location });
}

function checkSize({ nodes }: Workflow): void {
  let behaviors = 0;
  let edges = 0;
  for (let index = 0; index < nodes.length; index++) {
    const node = nodes[index] as WorkflowNode;
    behaviors += node.behaviors.length;
    edges += node.inputs.length;
    if (index < MOST_NODES && behaviors <= MOST_BEHAVIORS && edges <= MOST_EDGES) continue;
    throw mistake(
      `The workflow passes the planner's size limit at node "${node.name}".`,
      `Split it: the limit is ${MOST_NODES} nodes, ${MOST_EDGES} edges and ${MOST_BEHAVIORS} behaviors.`,
      node.location,
    );
  }
}

function optionsOf(node: WorkflowNode): Option[] {
  const options: Option[] = [];
  for (const behavior of node.behaviors) {
    const fault = rulesFault(behavior.rules);
    if (fault) {
      const owner = behavior.name === undefined ? "" : `behavior "${behavior.name}" of `;
      const hint = "Weights are finite numbers, zero or more, and a curve's points rise from left to right.";
      throw mistake(
        `In ${owner}node "${node.name}", the ${fault}.`,
        hint,
        behavior.location ?? node.location,
      );
    }
    if (node.pin !== undefined && behavior.name !== node.pin) continue;
    const { precision, size, frequency, resource, delay } = fullRules(behavior.rules, followsLead(node));
    options.push({ precision, size, frequency, resource, delay, behavior });
  }
  if (options.length > 0) return options;
  const names = node.behaviors.map((behavior) => behavior.name ?? "");
  throw mistake(
    `Node "${node.name}" has no behavior "${node.pin}".`,
    suggest(`${node.pin}`, names),
    node.location,
  );
}

function loopsOf(nodes: readonly ModelNode[]): Loop[] {
  const loops: Loop[] = [];
  for (let index = 0; index < nodes.length; index++) {
    let last = -1;
    for (const input of (nodes[index] as ModelNode).inputs) last = Math.max(last, input);
    if (last < index) continue;
    const before = loops.at(-1);
    if (before && before.last >= index)
      loops[loops.length - 1] = { ...before, last: Math.max(last, before.last) };
    else loops.push({ first: index, last, open: new Set() });
  }
  return loops;
}

function unread(nodes: readonly ModelNode[], edges: "inputs" | "timedInputs"): number[] {
  const isRead = nodes.map(() => false);
  for (const node of nodes) for (const input of node[edges]) isRead[input] = true;
  const ends: number[] = [];
  for (let index = 0; index < nodes.length; index++) if (!isRead[index]) ends.push(index);
  return ends;
}

export function modelOf(workflow: Workflow): Model {
  checkSize(workflow);
  const indexes = new Map<string, number>();
  for (const node of workflow.nodes) indexes.set(node.name, indexes.size);
  const indexOf = (name: string, location: Location | undefined): number => {
    const index = indexes.get(name);
    if (index !== undefined) return index;
    throw mistake(`There is no node "${name}".`, suggest(name, [...indexes.keys()]), location);
  };
  const nodes = workflow.nodes.map((source): ModelNode => {
    const inputs: number[] = [];
    const timedInputs: number[] = [];
    for (const input of source.inputs) {
      const index = indexOf(input.node, source.location);
      inputs.push(index);
      if (!input.feedback) timedInputs.push(index);
    }
    return { source, inputs, timedInputs, lead: inputs[source.fusion?.lead ?? 0] ?? -1 };
  });
  let ends = [...new Set(workflow.goal?.at)].map((name) => indexOf(name, workflow.goalLocation));
  if (ends.length === 0) ends = unread(nodes, "inputs");
  // In a workflow that ends in a loop, every node is read by something.
  if (ends.length === 0) ends = unread(nodes, "timedInputs");
  return { nodes, domains: workflow.nodes.map(optionsOf), ends, loops: loopsOf(nodes) };
}
