import { BUILT_IN_GROUPS } from "../../connectors/built-ins.ts";
import type { Operator } from "../../core/operator.ts";
import { HIDDEN } from "../../core/redact.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { input } from "../../operators/input.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { Mistakes, Place } from "../../workflow/place.ts";
import { readInterface } from "../../workflow/sub-workflows/interface.ts";
import type { OperatorCard } from "../protocol.ts";
import { unlessItThrows } from "./needs.ts";

export function cardOf(use: string, group: string, operator: Operator): OperatorCard {
  const { role = "filter", summary = "", example, output = "any" } = operator;
  const specs = Object.entries(operator.params ?? {}).map(([name, spec]) => [
    name,
    spec.secret && spec.default !== undefined ? { ...spec, default: HIDDEN } : spec,
  ]);
  return { use, group, role, summary, example, output, params: operator.params && Object.fromEntries(specs) };
}

/** A sub-workflow as it looks from outside, as far as its file can be read. */
export function faceOf(definition: unknown): Operator {
  const read = () => [readInterface(definition, new Place(new Mistakes()))];
  const [{ params = {}, inputs = [], outputs = new Map<string, string>() } = {}] = unlessItThrows(read);
  const named = [...outputs.keys()].filter((port) => port !== MAIN_PORT);
  const role = inputs.length === 0 ? "sensor" : outputs.size === 0 ? "actuator" : "filter";
  const ports = () => Object.fromEntries(named.map((port) => [port, "any"]));
  return { role, summary: "A sub-workflow.", params, ports } as Operator;
}

export function builtInCards(): OperatorCard[] {
  return Object.entries(BUILT_IN_GROUPS).flatMap(([group, operators]) =>
    // Only a program can feed `input`, so it belongs in no group of the palette.
    operators.map((operator) => cardOf(operator.name as string, operator === input ? "" : group, operator)),
  );
}

/** All that the planner reads, and no parameter: those may hold secrets. */
export function modelOf({ name, goal, nodes }: Workflow): Workflow {
  return {
    name,
    goal,
    nodes: nodes.map(
      ({ name, inputs, fusion, pin, queue, thread, concurrency, parallel, routing, behaviors }) => ({
        name,
        inputs,
        fusion,
        pin,
        queue,
        thread,
        concurrency,
        parallel,
        routing: { scheme: routing.scheme, options: {} },
        behaviors: behaviors.map(({ name, rules }) => ({ name, rules, params: {} })),
      }),
    ),
  };
}
