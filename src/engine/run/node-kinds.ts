import { type Operator, type Timing, timingOf } from "../../core/operator.ts";
import { type Behavior, DEFAULT_QUEUE, type Input, type WorkflowNode } from "../../workflow/graph.ts";
import type { Mode } from "../task/environment.ts";

export function isSensor(node: WorkflowNode): boolean {
  return node.operator?.role === "sensor";
}

/** By its first behavior. Nothing for a node that is not known here to be a sensor. */
export function sensorTimingOf({ operator, behaviors }: WorkflowNode): Timing | undefined {
  return operator?.role === "sensor" ? timingOf(operator, (behaviors[0] as Behavior).params) : undefined;
}

/** The mode of a whole workflow, wherever its sensors run. */
export function modeOf(nodes: readonly WorkflowNode[], pace?: number): Mode {
  const timings = nodes.map(sensorTimingOf);
  if (timings.includes("arrival") || timings.includes("stamped")) return "live";
  return pace === undefined ? "recorded" : "paced";
}

/** A node that Tutti adds for its own use, as `record` does. Users see it in no count. */
export interface HelperNode extends WorkflowNode {
  readonly isHelper: true;
}

/** `label` goes in brackets, so that it cannot clash with a name in a file. */
export function helperNode(label: string, inputs: readonly Input[], operator?: Operator): HelperNode {
  return {
    name: `(${label})`,
    isHelper: true,
    operator,
    inputs,
    queue: { ...DEFAULT_QUEUE, overflow: "block" },
    thread: "main",
    concurrency: 1,
    behaviors: [{ params: {}, rules: { size: 1, frequency: 1 } }],
    routing: { scheme: "pinned", options: {} },
  };
}

export function isHelper(node: WorkflowNode): node is HelperNode {
  return "isHelper" in node;
}

/** A node whose operator Tutti has replaced, as `replay` does. It keeps its wiring, key and behaviors. */
export function standIn(node: WorkflowNode, operator: Operator): WorkflowNode & { readonly isStandIn: true } {
  const { name, output, ports } = node.operator as Operator;
  return {
    ...node,
    isStandIn: true,
    operator: { name, output, ports, ...operator },
    modulePath: undefined,
    thread: "main",
    parallel: undefined,
  };
}

export function isStandIn(node: WorkflowNode): boolean {
  return "isStandIn" in node;
}

/** Whether only other peers have a node's operator. */
export function isElsewhere({ use, operator }: WorkflowNode): boolean {
  return use !== undefined && !operator;
}

/** A node whose operator only other peers have, with what its publisher says of that. */
export interface RemoteNode extends WorkflowNode {
  readonly usesTimers?: boolean;
}

/** An operator that only other peers have is taken to use timers, unless its publisher says otherwise. */
export function usesTimers({ use, operator, usesTimers: said }: RemoteNode): boolean {
  return operator ? "onTimer" in operator || "onEnd" in operator : (said ?? use !== undefined);
}
