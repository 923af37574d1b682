import { MEASURES, type Measure, type Outcome } from "../core/behavior.ts";
import { type Aim, type Limit, missOf, scoreOf } from "./aim.ts";
import { Evaluation } from "./evaluation.ts";
import type { Found } from "./found.ts";
import { type Domains, type Model, type ModelNode, mistake, type Option } from "./model.ts";
import { type Unmeasured, unmeasuredSensors } from "./unmeasured.ts";

/** One node under a plan. Resource and load are its own; delay is from the sensors up to its output. */
export interface PlannedNode extends Outcome {
  readonly name: string;
  readonly behavior: string | undefined;
  readonly ownDelay: number;
}

export interface PlannedLimit {
  readonly measure: Measure;
  readonly kind: Limit["kind"];
  readonly bound: number;
  /** Never set. It stays because the first release's types had it. */
  readonly node?: string;
  readonly value: number;
  readonly met: boolean;
}

export interface Plan {
  /** `unknown`: the search ended with no plan that meets the goal, and no proof that there is none. */
  readonly status: "optimal" | "feasible" | "infeasible" | "unknown";
  /** A proven bound on the objective's relative loss, or null where there is none. */
  readonly gap: number | null;
  /** By node, for each that has named behaviors. */
  readonly behaviors: Readonly<Record<string, string>>;
  readonly outcome: Outcome;
  /** In the workflow's order. */
  readonly nodes: readonly PlannedNode[];
  /** The nodes that make up the outcome's delay, from a sensor on. */
  readonly criticalPath: readonly string[];
  readonly limits: readonly PlannedLimit[];
  /** Taken as 1 byte or 1 Hz for this plan. */
  readonly unmeasured: readonly Unmeasured[];
  /** How much of the budget was spent. */
  readonly work: number;
}

function criticalPathOf({ nodes, ends }: Model, { delay }: Evaluation): string[] {
  const path: string[] = [];
  for (let candidates = ends; candidates.length > 0; ) {
    let slowest = candidates[0] as number;
    for (const index of candidates)
      if ((delay[index] as number) > (delay[slowest] as number)) slowest = index;
    const node = nodes[slowest] as ModelNode;
    path.push(node.source.name);
    candidates = node.timedInputs;
  }
  return path.reverse();
}

function plannedNodes(model: Model, choice: Domains, values: Evaluation): PlannedNode[] {
  let resource = 0;
  let load = 0;
  return model.nodes.map(({ source }, index) => {
    const { behavior } = (choice[index] as Option[])[0] as Option;
    const node: PlannedNode = {
      name: source.name,
      behavior: behavior.name,
      precision: values.precision[index] as number,
      delay: values.delay[index] as number,
      ownDelay: values.ownDelay[index] as number,
      resource: values.ownResource[index] as number,
      size: values.size[index] as number,
      frequency: values.frequency[index] as number,
      load: values.ownLoad[index] as number,
    };
    resource += node.resource;
    load += node.load;
    if (Math.max(node.size, node.frequency, node.delay, resource, load) < Infinity) return node;
    const totals = { ...node, resource, load };
    const measure = (["size", "frequency", ...MEASURES] as const).find((name) => !(totals[name] < Infinity));
    throw mistake(
      `The ${measure} overflows at node "${source.name}": it is too large for a number to hold.`,
      "Check the weights of this node and of those before it.",
      behavior.location ?? source.location,
    );
  });
}

/** The loss as a share of the larger of the plan's value and the best conceivable, so from 0 to 1. */
function gapOf(cost: number, leastCost: number): number {
  if (leastCost >= cost) return 0;
  return leastCost === -Infinity ? 1 : (cost - leastCost) / Math.max(Math.abs(cost), Math.abs(leastCost));
}

export function statusOf(miss: number, isProven: boolean): Plan["status"] {
  if (miss === 0) return isProven ? "optimal" : "feasible";
  return isProven ? "infeasible" : "unknown";
}

export function reportOf(model: Model, aim: Aim, { choice, proven, leastCost, work }: Found): Plan {
  const values = new Evaluation(model).sweep(choice);
  const nodes = plannedNodes(model, choice, values);
  const { miss, cost } = scoreOf(aim, values);
  const behaviors: Record<string, string> = {};
  for (const { name, behavior } of nodes) if (behavior !== undefined) behaviors[name] = behavior;
  const limits = aim.limits.map((limit): PlannedLimit => {
    const { measure, kind, bound } = limit;
    const value = values.outcome[measure];
    return { measure, kind, bound, value, met: missOf(limit, value) === 0 };
  });
  let gap: number | null = null;
  if (miss === 0 && proven) gap = 0;
  else if (miss === 0 && leastCost !== undefined) gap = gapOf(cost, leastCost);
  return {
    status: statusOf(miss, proven),
    gap,
    behaviors,
    outcome: values.outcome,
    nodes,
    criticalPath: criticalPathOf(model, values),
    limits,
    unmeasured: unmeasuredSensors(model, aim),
    work,
  };
}
