import { MistakeError } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { ownMember } from "../../core/value-path.ts";
import type { Plan } from "../../planner/report.ts";
import type { Behavior, Workflow, WorkflowNode } from "../../workflow/graph.ts";

import type { RunEvent } from "../observe/events.ts";
import { needsReopening } from "../task/params-change.ts";

/** A behavior's name for each node that has several. */
export type Behaviors = Readonly<Record<string, string>>;

/** How a version starts out. Whoever brings the version works it out, and every peer is told the same. */
export interface FirstPlan {
  readonly behaviors: Behaviors;
  /** The sensors whose rate or size the goal depends on, and that no rule gives. */
  readonly unmeasured?: readonly string[];
  /** The sensors that would have to close for a change of behavior, and so keep theirs. */
  readonly keptOpen?: readonly string[];
}

/** One edition of a running workflow. */
export interface Version extends FirstPlan {
  /** Rises with each edit. */
  readonly serial: number;
  /** Nodes that this peer may not run may lack their operators. */
  readonly workflow: Workflow;
  /** The nodes that stay with the origin. Absent on one machine, where no node can move. */
  readonly fixed?: ReadonlySet<string>;
  /** How long the tasks get to come to rest before it takes over, if not the longest `hold`. */
  readonly patience?: Micros;
  /** Whether this peer has a movable node's operator, may run it, and meets its `where` and `needs`. */
  fits?(node: WorkflowNode): boolean;
  /** Lays a profile's rules over the workflow's own, for planning. */
  profiled?(workflow: Workflow): Workflow;
}

export function behaviorOf(node: WorkflowNode, behaviors: Behaviors): Behavior {
  const chosen = ownMember(behaviors, node.name);
  return node.behaviors.find(({ name }) => name === chosen) ?? (node.behaviors[0] as Behavior);
}

function mustReopen({ operator, behaviors }: WorkflowNode): boolean {
  const first = behaviors[0]?.params ?? {};
  return !operator || behaviors.some(({ params }) => needsReopening(operator, first, params));
}

export function firstPlanOf({ nodes }: Workflow, { behaviors, unmeasured }: Plan): FirstPlan {
  return {
    behaviors,
    unmeasured: [...new Set(unmeasured.map(({ node }) => node))],
    keptOpen: nodes.filter((node) => node.inputs.length === 0 && mustReopen(node)).map(({ name }) => name),
  };
}

export function warningOfMiss({ status }: Plan): RunEvent | undefined {
  if (status === "optimal" || status === "feasible") return undefined;
  const message = 'No plan meets the goal, so the closest one runs. "tutti plan" shows what is in the way.';
  return { type: "warning", message };
}

export function refuseUnrunnable({ nodes }: Workflow): void {
  // A node with a `use` and no operator is one that only other peers can check.
  const idle = nodes.filter(
    ({ inputs, use, operator }) => inputs.length === 0 && (operator ? operator.role !== "sensor" : !use),
  );
  if (idle.length === 0) return;
  throw new MistakeError(
    ...idle.map(({ name, location }) => ({
      message: `"${name}" has neither a sensor in "use" nor a "from", so it can be planned but not run.`,
      hint: 'Give it a sensor, such as "use: log-in".',
      location,
    })),
  );
}
