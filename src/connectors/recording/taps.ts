import { resolve } from "node:path";
import type { Context } from "../../core/context.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { portNamesOf } from "../../engine/channel/ports.ts";
import { helperNode } from "../../engine/run/node-kinds.ts";
import type { Input, Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { checkFileClashes } from "../file-clashes.ts";

export interface Tap {
  take(sensor: string, port: string, value: unknown, context: Pick<Context, "time" | "fail">): void;
  /** Told at the end how far a sensor's time had gone. */
  reach(time: Micros): void;
}

export function sensorsOf(workflow: Workflow): WorkflowNode[] {
  return workflow.nodes.filter((node) => node.operator?.role === "sensor");
}

/** The goal is still judged where it was, and not at the new nodes. */
export function addNodes(workflow: Workflow, extras: readonly WorkflowNode[]): Workflow {
  const { nodes, goal } = workflow;
  const inputs = nodes.flatMap((node) => node.inputs);
  const unreadBy = (readers: readonly Input[]): string[] =>
    nodes.map(({ name }) => name).filter((name) => !readers.some(({ node }) => node === name));
  const ends = [goal?.at ?? [], unreadBy(inputs), unreadBy(inputs.filter(({ feedback }) => !feedback))];
  return {
    ...workflow,
    goal: { ...goal, at: ends.find(({ length }) => length > 0) },
    nodes: [...nodes, ...extras],
  };
}

function tapNode(sensor: string, port: string, tap: Tap): WorkflowNode {
  let hasState = false;
  const operator: ProcessorSpec = {
    role: "actuator",
    process(value, context): void {
      // `onEnd` runs for each key that has state, and once is enough.
      if (!hasState) context.state = {};
      hasState = true;
      tap.take(sensor, port, value, context);
    },
    onEnd: ({ time }) => tap.reach(time),
  };
  const input = { name: sensor, node: sensor, port, optional: false, feedback: false };
  return helperNode(`recording ${port === MAIN_PORT ? sensor : `${sensor}.${port}`}`, [input], operator);
}

/**
 * Adds a reader to every port of every sensor. It sees the times that the workflow does, after the run has
 * stamped or moved them.
 */
export function tapSensors(workflow: Workflow, tap: Tap): Workflow {
  const taps = sensorsOf(workflow).flatMap((node) =>
    portNamesOf(node).map((port) => tapNode(node.name, port, tap)),
  );
  return addNodes(workflow, taps);
}

/** Refuses a workflow that would write over the recording, or read what is being recorded. */
export function checkRecordingIsApart(workflow: Workflow, use: "read" | "write", file: string): void {
  const holder = helperNode("recording", [], {
    access: () => [`${use}:${resolve(file)}`],
    process: () => undefined,
  });
  checkFileClashes({ ...workflow, nodes: [...workflow.nodes, holder] });
}
