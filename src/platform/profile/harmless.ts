import { isPhysical } from "../../connectors/recording/replay.ts";
import { MistakeError } from "../../core/errors.ts";
import { isSensor } from "../../engine/run/node-kinds.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { accessOf } from "../mesh/grants.ts";

/** The nodes that act on the world, or may: a module of one behavior that nothing reads can have no other use. */
export function actingNodes({ nodes }: Workflow): Set<string> {
  const read = new Set(nodes.flatMap(({ inputs }) => inputs.map(({ node }) => node)));
  const acts = (node: WorkflowNode): boolean => {
    const { name, operator, modulePath, behaviors } = node;
    const isOutside = modulePath !== undefined || accessOf(node).some((access) => access.startsWith("exec:"));
    return (
      operator?.role === "actuator" ||
      isPhysical(node) ||
      accessOf(node).some((access) => access.startsWith("write:")) ||
      (isOutside && behaviors.length === 1 && !read.has(name))
    );
  };
  return new Set(nodes.filter((node) => !isSensor(node) && acts(node)).map(({ name }) => name));
}

/** Has those nodes pass their input on, and open nothing. */
export function withoutActing(workflow: Workflow, acting: ReadonlySet<string>): Workflow {
  const idle = (node: WorkflowNode): WorkflowNode => ({
    ...node,
    operator: { ports: node.operator?.ports, process: (value: unknown) => value },
    modulePath: undefined,
    thread: "main",
  });
  return { ...workflow, nodes: workflow.nodes.map((node) => (acting.has(node.name) ? idle(node) : node)) };
}

/** Each trial opens the sensors afresh. */
export function refuseInputThatPasses({ nodes }: Workflow): void {
  const node = nodes.find((each) => each.use === "input" || accessOf(each).includes("device:stdin"));
  if (!node) return;
  throw new MistakeError({
    message: `The input of "${node.name}" can be read only once, and a profile needs it once for each behavior.`,
    hint: 'Save some by "tutti record", and give that file with --recording.',
    location: node.location,
  });
}
