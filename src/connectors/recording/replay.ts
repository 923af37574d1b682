import { MistakeError } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import { ownMember } from "../../core/value-path.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import { helperNode, standIn } from "../../engine/run/node-kinds.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Manifest } from "./format.ts";
import type { Recording } from "./scan.ts";
import { type PlayOptions, spanToPlay } from "./span.ts";
import { addNodes, sensorsOf } from "./taps.ts";

export function replaySensors(workflow: Workflow, recording: Recording, options: PlayOptions = {}): Workflow {
  const { sensors, end } = recording.manifest;
  const missing = sensorsOf(workflow).filter(({ name }) => !sensors.includes(name));
  if (missing.length > 0) {
    throw new MistakeError(
      ...missing.map(({ name, location }) => ({
        message: `${recording.file} has no sensor named "${name}".`,
        hint: `It has: ${sensors.join(", ")}.`,
        location,
      })),
    );
  }
  const span = spanToPlay(recording, options);
  const replay = (node: WorkflowNode): WorkflowNode =>
    standIn(node, {
      role: "sensor",
      async *read() {
        const { playSpan } = await import("./playback.ts");
        yield* playSpan(recording, node.name, portNamesOf(node), span);
      },
    });
  const nodes = workflow.nodes.map((node) => (node.operator?.role === "sensor" ? replay(node) : node));
  if (end === undefined || end <= recording.latest || span.passes === Infinity) return { ...workflow, nodes };
  // Timeouts that fell due in the closing silence must fall due again.
  const times = [end + (span.passes - 1) * span.period];
  const bell = helperNode("end of recording", [], {
    role: "sensor",
    read: () => [{ times, values: [null] }],
  });
  return addNodes({ ...workflow, nodes }, [bell]);
}

export function isPhysical({ operator }: WorkflowNode): boolean {
  return operator?.role !== "sensor" && operator?.physical === true;
}

/** Swaps each actuator that moves things in the real world for one that does nothing, and opens nothing. */
export function disarm(workflow: Workflow): Workflow {
  const idle: Operator = { role: "actuator", process: () => undefined };
  return {
    ...workflow,
    nodes: workflow.nodes.map((node) => (isPhysical(node) ? standIn(node, idle) : node)),
  };
}

/** Pins each node to its behavior in the plan, unless the workflow pins it or no longer has that behavior. */
export function pinPlan(workflow: Workflow, plan: Manifest["plan"]): Workflow {
  const pin = (node: WorkflowNode): WorkflowNode => {
    const planned = node.behaviors.find(
      ({ name }) => name !== undefined && name === ownMember(plan, node.name),
    );
    return { ...node, pin: node.pin ?? planned?.name };
  };
  return { ...workflow, nodes: workflow.nodes.map(pin) };
}
