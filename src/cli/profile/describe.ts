import { formatDuration, MILLISECOND } from "../../core/time.ts";
import type { BehaviorProfile, Profile } from "../../platform/profile/format.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { formatPercent, formatTable } from "../output.ts";

const HEADING = ["node", "behavior", "samples", "agreement", "time", "error", "bytes", "error"];

function shown(number: number | undefined, format: (number: number) => string): string {
  return number === undefined ? "-" : format(number);
}

function duration(ms: number): string {
  return formatDuration(ms * MILLISECOND);
}

function rowOf(node: string, { name, samples, agreement, typical, error }: BehaviorProfile): string[] {
  return [
    node,
    name ?? "-",
    `${samples}`,
    shown(agreement, (share) => share.toFixed(3)),
    shown(typical.ms, duration),
    shown(error.delay, formatPercent),
    shown(typical.bytes, (bytes) => bytes.toLocaleString("en")),
    shown(error.size, formatPercent),
  ];
}

export function describeProfile(
  workflow: Workflow,
  { nodes, delay }: Profile,
  plan: { readonly behaviors: Readonly<Record<string, string>>; readonly expectedDelayMs: number },
): string {
  const rows = nodes.flatMap(({ name, behaviors }) => behaviors.map((behavior) => rowOf(name, behavior)));
  const keptOff = workflow.nodes.filter(({ name }) => !nodes.some((node) => node.name === name));
  const idle = nodes.filter(({ behaviors }) => behaviors.length === 0);
  const names = (some: readonly { name: string }[]): string => some.map(({ name }) => name).join(", ");
  const choices = Object.entries(plan.behaviors).map(([node, behavior]) => `${node} ${behavior}`);
  const fit = delay ? ` (error ${formatPercent(delay.error)})` : "";
  return [
    formatTable([HEADING, ...rows], [2, 3, 4, 5, 6, 7]),
    "",
    ...(keptOff.length > 0 ? [`Kept off, and so not measured: ${names(keptOff)}.`] : []),
    ...(idle.length > 0
      ? [`Given no input, and so not measured: ${names(idle)}. A longer --each may help.`]
      : []),
    ...(choices.length > 0 ? [`The plan is now ${choices.join(", ")}.`] : []),
    `Expect a median delay of ${duration(plan.expectedDelayMs)}${fit}.`,
  ].join("\n");
}
