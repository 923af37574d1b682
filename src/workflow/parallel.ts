import type { Diagnostic } from "../core/errors.ts";
import type { ProcessorSpec } from "../core/operator.ts";
import type { WorkflowNode } from "./graph.ts";
import type { DraftNode } from "./node.ts";
import type { Place } from "./place.ts";
import { present } from "./read.ts";

function obstacleToCopies(node: WorkflowNode): [message: string, hint: string] | undefined {
  const { operator, use, thread, concurrency, routing } = node;
  if (operator?.role === "sensor")
    return ["A sensor has no input whose keys could be shared.", "Put it on the slow node after the sensor."];
  if (operator?.role === "actuator")
    return [
      "An actuator acts in one order, and so cannot have copies.",
      "Do the slow work in a filter before it.",
    ];
  if (!operator && use === undefined)
    return ["This node has no operator to make copies of.", 'Add "use", or remove "parallel".'];
  if (use === undefined)
    return [
      "A copy's thread cannot load an operator that has no module.",
      'Put it in a file, and give "use" the path.',
    ];
  if (thread === "main")
    return [
      'Each copy has a thread of its own, so "parallel" cannot go with "thread: main".',
      'Remove "thread".',
    ];
  if (concurrency > 1)
    return [
      'Each copy makes one call at a time, so "parallel" cannot go with "concurrency".',
      "Remove one of them.",
    ];
  if (routing.scheme === "pinned") return undefined;
  return [
    `The routing "${routing.scheme}" and "parallel" both share out a node's work.`,
    "Remove one of them.",
  ];
}

export function checkParallel(node: WorkflowNode, place: Place): void {
  const obstacle = node.parallel === undefined ? undefined : obstacleToCopies(node);
  if (obstacle) place.reportKey(...obstacle);
}

/**
 * Warns of each stateful node that gets no keys, so that one copy does all the work.
 * `ordered` has each node after its inputs.
 */
export function warningsOfKeylessCopies(ordered: readonly DraftNode[]): Diagnostic[] {
  const keyed = new Set<string>();
  return ordered.flatMap(({ node: { name, key, inputs, operator, parallel = 1 }, place }) => {
    const getsKeys = inputs.some(({ node, feedback }) => feedback || keyed.has(node));
    if (getsKeys || key !== undefined) keyed.add(name);
    if (getsKeys || parallel === 1 || !operator || (operator as ProcessorSpec).stateless) return [];
    return present({
      message: `The objects that come to "${name}" have no key, so only one of its ${parallel} copies will work.`,
      hint: 'Give "key" to a node before it. An operator that keeps no state can say "stateless: true".',
      location: place.at("parallel").location,
    });
  });
}
