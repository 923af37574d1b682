import type { Behavior, Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Mode } from "../task/environment.ts";
import { needsReopening } from "../task/params-change.ts";
import { modeOf, sensorTimingOf } from "./node-kinds.ts";

/** Whether an edit leaves a node the same operator, with no change that would make its state or sockets wrong. */
export function keepsOperator(before: WorkflowNode, after: WorkflowNode): boolean {
  return before.parallel === after.parallel && keepsState(before, after);
}

/** A change of `parallel` opens the operator again, and hands its state on. */
export function keepsState(before: WorkflowNode, after: WorkflowNode): boolean {
  const counterpart = ({ name }: Behavior): Behavior | undefined =>
    before.behaviors.find((old) => old.name === name);
  const pairs = after.behaviors.flatMap((behavior) => {
    const old = counterpart(behavior);
    return old ? [[old.params, behavior.params] as const] : [];
  });
  if (pairs.length === 0)
    pairs.push([(before.behaviors[0] as Behavior).params, (after.behaviors[0] as Behavior).params]);
  const runsAlike =
    before.thread === after.thread &&
    before.staysOnMain === after.staysOnMain &&
    before.concurrency === after.concurrency;
  return (
    before.operator === after.operator &&
    (runsAlike || before.parallel !== after.parallel) &&
    before.deadline === after.deadline &&
    !pairs.some(([old, params]) => needsReopening(after.operator, old, params))
  );
}

/** Whether a fusion or a merge may go on with what it holds. */
export function keepsJunction(before: WorkflowNode, after: WorkflowNode): boolean {
  return JSON.stringify([before.inputs, before.fusion]) === JSON.stringify([after.inputs, after.fusion]);
}

/** Recorded input cannot be changed in the middle, so an edit to it, or to a run of nothing else, starts over. */
export function canTakeOver(
  before: Workflow,
  after: Workflow,
  mode: Mode,
  pace: number | undefined,
): boolean {
  const recordedIn = ({ nodes }: Workflow): WorkflowNode[] =>
    nodes.filter((node) => sensorTimingOf(node) === "recorded");
  const [was, is] = [recordedIn(before), recordedIn(after)];
  // A sensor whose operator only other peers have may be what makes the run live.
  const hasUnknown = after.nodes.some(({ inputs, operator }) => inputs.length === 0 && !operator);
  return (
    mode !== "recorded" &&
    (hasUnknown || mode === modeOf(after.nodes, pace)) &&
    was.length === is.length &&
    is.every((node) => was.some((old) => old.name === node.name && keepsOperator(old, node)))
  );
}
