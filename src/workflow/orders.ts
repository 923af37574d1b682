import type { Goal, Rules } from "../core/behavior.ts";
import { MistakeError } from "../core/errors.ts";
import type { ParamSpec, Params } from "../core/params.ts";
import { suggest } from "../core/suggest.ts";
import { isRecord, ownMember } from "../core/value-path.ts";
import type { Behavior, Binding, Workflow, WorkflowNode } from "./graph.ts";
import { checkParams, specOf } from "./params.ts";
import { Mistakes, Place } from "./place.ts";
import { describe, present } from "./read.ts";
import { checkGoal } from "./rules.ts";
import { inFormOf } from "./sub-workflows/interface.ts";
import { PlaceholderFiller, paramsIn } from "./sub-workflows/placeholders.ts";

const ORDERS = ["set", "pin", "goal", "atMost", "atLeast"];

function refuse(message: string, hint?: string): never {
  throw new MistakeError({ message, hint });
}

function membersOf(part: unknown, what: string): [string, unknown][] {
  if (part === undefined) return [];
  return isRecord(part) ? Object.entries(part) : refuse(`${what} must be a map.`);
}

export function nodeNamed({ nodes }: Workflow, name: string): WorkflowNode {
  const names = nodes.map((node) => node.name);
  return nodes[names.indexOf(name)] ?? refuse(`There is no node "${name}".`, suggest(name, names));
}

/** Finds what `NODE.PARAM` names, provided that it is safe to change while running. */
export function adjustableParam(workflow: Workflow, target: string): { node: WorkflowNode; param: string } {
  const [name = "", ...rest] = target.split(".");
  const node = nodeNamed(workflow, name);
  const param = rest.join(".");
  const adjustable = Object.entries(node.operator?.params ?? {})
    .filter(([, spec]) => spec.adjustable && spec.type !== "path")
    .map(([each]) => each);
  if (adjustable.includes(param)) return { node, param };
  return refuse(`"${target}" is not a parameter that may change while running.`, suggest(param, adjustable));
}

/** Finds the sub-workflow's parameter that `NODE.PARAM` names, if NODE is one. Refuses one that may not change. */
export function boundParam(
  workflow: Workflow,
  target: string,
): { name: string; binding: Binding; param: string } | undefined {
  const [name = "", ...rest] = target.split(".");
  const { nodes } = workflow;
  if (nodes.some((node) => node.name === name) || !nodes.some((node) => node.name.startsWith(`${name}/`)))
    return undefined;
  const binding = ownMember(workflow.bindings, name) as Binding | undefined;
  const param = rest.join(".");
  if (binding && specOf(binding.params, param)) return { name, binding, param };
  return refuse(
    `"${target}" is not a parameter that may change while running.`,
    `A sub-workflow's may, if its nodes use it only in adjustable ones. ${suggest(param, Object.keys(binding?.params ?? {}))}`,
  );
}

function withBoundParam(
  workflow: Workflow,
  name: string,
  binding: Binding,
  param: string,
  written: unknown,
): Workflow {
  const spec = specOf(binding.params, param) as ParamSpec;
  checkParams({ [param]: written }, { [param]: spec });
  const values = { ...binding.values, [param]: inFormOf(written, spec) };
  let changed: Workflow = { ...workflow, bindings: { ...workflow.bindings, [name]: { ...binding, values } } };
  for (const [target, template] of Object.entries(binding.targets)) {
    const mentioned = paramsIn(template);
    if (!mentioned.includes(param)) continue;
    const place = new Place(new Mistakes());
    const params = Object.fromEntries(mentioned.map((each) => [each, ownMember(values, each)]));
    const value = new PlaceholderFiller().fill(template, params, place);
    place.mistakes.throwIfAny();
    changed = withParam(changed, target, value);
  }
  return changed;
}

function withNode(workflow: Workflow, changed: WorkflowNode): Workflow {
  return { ...workflow, nodes: workflow.nodes.map((node) => (node.name === changed.name ? changed : node)) };
}

/** The rules that the operator drew from the old parameters give way. Those from a file or a profile stay. */
function rulesWith(params: Params, behavior: Behavior, { operator }: WorkflowNode): Rules {
  const implied = operator?.rules?.(behavior.params);
  const own = Object.entries(behavior.rules).filter(
    ([measure, rule]) => JSON.stringify(rule) !== JSON.stringify(implied?.[measure as keyof Rules]),
  );
  return { ...present(operator?.rules?.(params) ?? {}), ...Object.fromEntries(own) };
}

function withParam(workflow: Workflow, target: string, written: unknown): Workflow {
  const bound = boundParam(workflow, target);
  if (bound) return withBoundParam(workflow, bound.name, bound.binding, bound.param, written);
  const { node, param } = adjustableParam(workflow, target);
  const spec = specOf(node.operator?.params, param);
  // No environment is given, so a value from outside cannot read one.
  const setting = checkParams({ [param]: written }, spec && { [param]: spec });
  const behaviors = node.behaviors.map((behavior): Behavior => {
    const params = { ...behavior.params, ...setting };
    const [mistake] = node.operator?.check?.(params) ?? [];
    if (mistake) refuse(mistake.message, mistake.hint);
    return { ...behavior, params, rules: rulesWith(params, behavior, node) };
  });
  return withNode(workflow, { ...node, behaviors });
}

function withPin(workflow: Workflow, name: string, pin: unknown): Workflow {
  const node = nodeNamed(workflow, name);
  const names = node.behaviors.flatMap((behavior) => behavior.name ?? []);
  if (pin === null) return withNode(workflow, { ...node, pin: undefined });
  if (typeof pin === "string" && names.includes(pin)) return withNode(workflow, { ...node, pin });
  const hint = suggest(typeof pin === "string" ? pin : "", names);
  return refuse(`"${name}" has no behavior ${describe(pin)}.`, hint);
}

function checkedGoal({ nodes }: Workflow, written: unknown): Goal {
  return checkGoal(
    written,
    nodes.map(({ name }) => name),
  );
}

/** The workflow as a `control` node's order leaves it. Throws a `MistakeError`, and changes nothing, if any part is wrong. */
export function applyOrder(workflow: Workflow, order: unknown): Workflow {
  const parts = Object.fromEntries(membersOf(order, "An order"));
  for (const name of Object.keys(parts))
    if (!ORDERS.includes(name)) refuse(`Unknown order "${name}".`, suggest(name, ORDERS));
  let changed =
    parts.goal === undefined ? workflow : { ...workflow, goal: checkedGoal(workflow, parts.goal) };
  for (const kind of ["atMost", "atLeast"] as const) {
    if (parts[kind] === undefined) continue;
    const limits = { ...changed.goal?.[kind], ...checkedGoal(workflow, { [kind]: parts[kind] })[kind] };
    changed = { ...changed, goal: { ...changed.goal, [kind]: limits } };
  }
  for (const [target, value] of membersOf(parts.set, '"set"')) changed = withParam(changed, target, value);
  for (const [name, pin] of membersOf(parts.pin, '"pin"')) changed = withPin(changed, name, pin);
  return changed;
}
