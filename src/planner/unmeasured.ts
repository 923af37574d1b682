import type { Aim } from "./aim.ts";
import type { Model, ModelNode, Option } from "./model.ts";
import { type Cost, type Flow, isFree } from "./rules.ts";

/** A sensor's size or rate that the goal depends on, and that nothing gives. */
export interface Unmeasured {
  readonly node: string;
  readonly measure: "size" | "frequency";
}

function readsInput(rule: Flow): boolean {
  return rule.curve !== undefined || rule.gain > 0;
}

/** The nodes whose size, and those whose frequency, can change whether a plan meets the goal. */
export function nodesThatMatter(model: Model, aim: Aim): Record<Unmeasured["measure"], Set<number>> {
  const { nodes, domains, ends } = model;
  const asked = new Set([aim, ...aim.limits].map(({ measure }) => measure));
  const size = new Set(asked.has("size") ? ends : []);
  const frequency = new Set(asked.has("frequency") ? ends : []);
  const timed = new Set(asked.has("delay") ? ends : []);
  const addSources = (set: Set<number>, node: ModelNode, rule: Flow): void => {
    for (const input of node.inputs) if (rule.combine !== "lead" || input === node.lead) set.add(input);
  };
  const addCost = (index: number, cost: Cost): void => {
    if (cost.curve || cost.perInput > 0)
      for (const input of (nodes[index] as ModelNode).inputs) size.add(input);
    if (!cost.curve && cost.perOutput > 0) size.add(index);
  };
  // A set's iterator also visits what is added on the way, so each of these follows its edges to the end.
  for (const index of timed) for (const input of (nodes[index] as ModelNode).timedInputs) timed.add(input);
  for (const [index, node] of nodes.entries()) {
    for (const option of domains[index] as Option[]) {
      if (timed.has(index)) addCost(index, option.delay);
      if (asked.has("load") || asked.has("resource")) addCost(index, option.resource);
      if (!asked.has("load") || isFree(option.resource)) continue;
      if (node.inputs.length === 0) frequency.add(index);
      addSources(frequency, node, option.frequency);
    }
  }
  const matter = { size, frequency };
  for (const measure of ["size", "frequency"] as const) {
    for (const index of matter[measure]) {
      for (const option of domains[index] as Option[]) {
        if (readsInput(option[measure]))
          addSources(matter[measure], nodes[index] as ModelNode, option[measure]);
      }
    }
  }
  return matter;
}

export function unmeasuredSensors(model: Model, aim: Aim): Unmeasured[] {
  const mayMatter = {
    size: aim.limits.length > 0 || aim.measure !== "precision",
    frequency: [aim, ...aim.limits].some(({ measure }) => measure === "frequency" || measure === "load"),
  };
  const unmeasured: Unmeasured[] = [];
  let matter: ReturnType<typeof nodesThatMatter> | undefined;
  for (let index = 0; index < model.nodes.length; index++) {
    const { inputs, source } = model.nodes[index] as ModelNode;
    if (inputs.length > 0) continue;
    for (const measure of ["size", "frequency"] as const) {
      const isGiven = (model.domains[index] as Option[]).every(
        ({ behavior }) => behavior.rules[measure] !== undefined,
      );
      if (isGiven || !mayMatter[measure]) continue;
      matter ??= nodesThatMatter(model, aim);
      if (matter[measure].has(index)) unmeasured.push({ node: source.name, measure });
    }
  }
  return unmeasured;
}
