import type { Rules } from "../../core/behavior.ts";
import { MistakeError } from "../../core/errors.ts";
import type { Operator, ProcessorSpec } from "../../core/operator.ts";
import { sizeOf } from "../../core/size.ts";
import { SECOND } from "../../core/time.ts";
import { control } from "../../operators/control.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Sensed, Tape } from "./tape.ts";

/** Reading files and running programs are how a filter computes. All other access acts on the world. */
const HARMLESS_ACCESS = /^(read|exec|env):/;

export interface Hooks {
  /** A sensor is about to play. */
  onRead(): void;
  /** An operator has work under way outside the simulation. */
  onPromise(promise: Promise<unknown>, node: string): void;
}

/** Whether a node's input is an outcome of the workflow: it is an actuator, or nothing reads from it. */
function isOutlet(node: WorkflowNode, { nodes }: Workflow): boolean {
  if (node.operator?.role === "sensor" || node.operator === control) return false;
  const isRead = nodes.some(({ inputs }) => inputs.some((input) => input.node === node.name));
  return node.operator?.role === "actuator" || !isRead;
}

export function refuseWorldlyFilters(workflow: Workflow): void {
  const mistakes = workflow.nodes.flatMap((node) => {
    if (node.operator?.role === "sensor" || isOutlet(node, workflow)) return [];
    const grants = node.behaviors.flatMap(({ params }) => node.operator?.access?.(params) ?? []);
    if (grants.every((grant) => HARMLESS_ACCESS.test(grant))) return [];
    const message = `"${node.name}" acts on the real world, and others need its results, so it cannot be simulated.`;
    return [
      { message, hint: "Simulate a copy of the workflow with a stand-in for it.", location: node.location },
    ];
  });
  if (mistakes.length > 0) throw new MistakeError(...mistakes);
}

/** Gives sensors their measured size and rate, as a run does before it plans. */
export function withMeasuredSensors(workflow: Workflow, tape: Tape): Workflow {
  const measured = (objects: readonly Sensed[] = []): Rules => {
    const span = (objects.at(-1)?.time ?? 0) - (objects[0]?.time ?? 0);
    if (span === 0) return {};
    const size = objects.reduce((sum, { value }) => sum + sizeOf(value), 0) / objects.length;
    return { size, frequency: ((objects.length - 1) * SECOND) / span };
  };
  const nodes = workflow.nodes.map((node) => {
    const rules = measured(tape.get(node.name));
    return {
      ...node,
      behaviors: node.behaviors.map((each) => ({ ...each, rules: { ...rules, ...each.rules } })),
    };
  });
  return { ...workflow, nodes };
}

/** The workflow with sensors that play the tape, and outlets that do nothing. Its filters are the real ones. */
export function withStandIns(workflow: Workflow, tape: Tape, hooks: Hooks): Workflow {
  const operatorFor = (node: WorkflowNode): Operator | undefined => {
    const { operator } = node;
    if (isOutlet(node, workflow)) return { role: "actuator", process: () => {} };
    if (operator === control) return operator;
    if (operator?.role !== "sensor") return operator && watched(operator, node.name, hooks);
    const objects = tape.get(node.name) ?? [];
    const batch = {
      times: objects.map(({ time }) => time),
      values: objects.map(({ value }) => value),
      ports: objects.map(({ port }) => port),
    };
    const read = (): (typeof batch)[] => {
      hooks.onRead();
      return objects.length > 0 ? [batch] : [];
    };
    return { role: "sensor", output: operator.output, ports: operator.ports, read };
  };
  const nodes = workflow.nodes.map(
    (node): WorkflowNode => ({
      ...node,
      operator: operatorFor(node),
      thread: "main",
      parallel: isOutlet(node, workflow) ? undefined : node.parallel,
    }),
  );
  return { ...workflow, nodes };
}

function watched(operator: ProcessorSpec, node: string, hooks: Hooks): ProcessorSpec {
  const watch = (result: unknown): unknown => {
    if (result instanceof Promise) hooks.onPromise(result, node);
    return result;
  };
  return {
    ...operator,
    open: operator.open && ((context) => watch(operator.open?.(context))),
    process: (value, context) => watch(operator.process(value, context)),
  };
}
