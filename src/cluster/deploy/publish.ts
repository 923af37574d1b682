import { MistakeError } from "../../core/errors.ts";
import { hashText } from "../../core/hash.ts";
import type { Random } from "../../core/random.ts";
import { ownMember } from "../../core/value-path.ts";
import { isHelper, isStandIn, modeOf, usesTimers } from "../../engine/run/node-kinds.ts";
import type { FirstPlan, Version } from "../../engine/run/version.ts";
import { refuseUnrunnable } from "../../engine/run/version.ts";
import { control } from "../../operators/control.ts";
import { input } from "../../operators/input.ts";
import type { NodeDefinition } from "../../workflow/definition.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";

import { variablesIn } from "../../workflow/variables.ts";
import { poolName } from "../directory/screening.ts";
import type { Publication, TravellingCode } from "../registry/entry.ts";

export interface PublishOptions {
  readonly pace?: number;
  readonly adapt?: boolean;
  readonly plan: FirstPlan;
  /** The nodes that stay in this process. */
  readonly kept: ReadonlySet<string>;
  readonly profiled?: Version["profiled"];
}

/** What it takes to describe a workflow for other peers. */
export interface Publisher {
  readonly random: Random;
  /** The content hash of a node's module, or nothing for a built-in. */
  moduleOf(node: WorkflowNode, workflow: Workflow): Promise<string | undefined>;
  /** Bundles a node's module, and holds it for peers to fetch. */
  codeOf?(node: WorkflowNode, workflow: Workflow): Promise<TravellingCode | undefined>;
}

export function newVersion(random: Random): string {
  return [random(), random()]
    .map((share) =>
      Math.floor(share * 16 ** 6)
        .toString(16)
        .padStart(6, "0"),
    )
    .join("");
}

/** Whether only this process has the operator: a program gave it, or it stands in for the one that is written. */
function isOnlyHere(node: WorkflowNode): boolean {
  return (
    (node.use === undefined && node.operator !== undefined) || node.operator === input || isStandIn(node)
  );
}

/** The sensors and actuators that ask for no particular peer, and the nodes that no other peer could run. */
export function nodesKeptByOrigin({ nodes }: Workflow, pace?: number): Set<string> {
  // Input that is not timed would outrun an order on its way between peers, and give other results each time.
  const isSteered = modeOf(nodes, pace) === "recorded" && nodes.some(({ operator }) => operator === control);
  const isKept = (node: WorkflowNode): boolean => {
    const { operator, where, needs } = node;
    const isEnd = operator?.role === "sensor" || operator?.role === "actuator";
    return isOnlyHere(node) || ((isEnd || isSteered) && where === undefined && needs === undefined);
  };
  return new Set(nodes.filter(isKept).map(({ name }) => name));
}

function writtenNode({ definition }: Workflow, name: string): NodeDefinition {
  return ownMember(definition?.nodes, name) as NodeDefinition;
}

/** The parameters of a node that stays here are nobody else's business. */
function sharedNode(written: NodeDefinition, isKept: boolean): NodeDefinition {
  const { with: _, behaviors: __, ...rest } = written;
  return isKept ? { ...rest, use: "kept", pin: undefined } : written;
}

/** Grants depend on parameters, so nodes that touch anything share a pool only if those are the same. */
function poolOf(node: WorkflowNode, written: NodeDefinition, module: string | undefined): string {
  const settings = [written.with, written.behaviors];
  const isParticular = !node.operator || node.operator.access || variablesIn(settings).length > 0;
  return poolName(
    `${module?.slice(0, 16) ?? node.use ?? ""} ${isParticular ? hashText(JSON.stringify(settings)) : ""}`,
    node,
  );
}

function refuseUnshareable(node: WorkflowNode): void {
  if (!isOnlyHere(node)) return;
  const [message, hint] =
    node.operator === input
      ? [
          `Nothing can push into "${node.name}" in a deployed workflow.`,
          "Use another sensor, or run the workflow.",
        ]
      : [
          `No other peer can have the operator of "${node.name}".`,
          'Put it in a file, and give "use" the path.',
        ];
  throw new MistakeError({ message, hint, location: node.location });
}

/** Describes a workflow for other peers. */
export async function publish(
  { random, moduleOf, codeOf }: Publisher,
  workflow: Workflow,
  { pace, adapt = true, plan, kept, profiled }: PublishOptions,
): Promise<Publication> {
  refuseUnrunnable(workflow);
  const written = (profiled?.(workflow) ?? workflow).nodes.filter((node) => !isHelper(node));
  for (const node of written) if (!kept.has(node.name)) refuseUnshareable(node);
  const nodes = await Promise.all(
    written.map(async (node) => {
      const isKept = kept.has(node.name);
      const module = isKept ? undefined : await moduleOf(node, workflow);
      return {
        name: node.name,
        pool: isKept ? "" : poolOf(node, writtenNode(workflow, node.name), module),
        module,
        code: module === undefined ? undefined : await codeOf?.(node, workflow),
        behaviors: node.behaviors.flatMap(({ name }) => name ?? []),
        rules: node.behaviors.map(({ rules }) => ({ ...rules })),
        planned: ownMember(plan.behaviors, node.name) as string | undefined,
        usesTimers: usesTimers(node),
        isKept,
      };
    }),
  );
  const recorded = written.flatMap((node, index) => {
    const { use, with: params, behaviors } = writtenNode(workflow, node.name);
    const isRecorded = node.operator?.role === "sensor" && modeOf([node]) === "recorded";
    return isRecorded
      ? JSON.stringify([node.name, nodes[index]?.module, nodes[index]?.pool, use, params, behaviors])
      : [];
  });
  // The file's order settles the nodes' order, which peers must agree on.
  const present = new Set(nodes.map(({ name }) => name));
  const names = Object.keys(workflow.definition?.nodes ?? {}).filter((name) => present.has(name));
  const shared = names.map((name) => [name, sharedNode(writtenNode(workflow, name), kept.has(name))]);
  return {
    name: workflow.name,
    version: newVersion(random),
    definition: { ...workflow.definition, nodes: Object.fromEntries(shared) },
    mode: modeOf(workflow.nodes, pace),
    pace,
    adapts: adapt,
    recorded: recorded.length > 0 ? hashText(recorded.sort().join()) : undefined,
    unmeasured: plan.unmeasured?.slice(),
    keptOpen: plan.keptOpen?.slice(),
    helpers: workflow.nodes
      .filter(isHelper)
      .map(({ name, inputs }) => ({ name, inputs: inputs.map(({ node, port }) => ({ node, port })) })),
    nodes,
  };
}

/** Whether one version can take over from another in place. Recorded input cannot be changed in the middle. */
export function canEdit(former: Publication, next: Publication): boolean {
  const settingsOf = ({ mode, pace, adapts, recorded }: Publication): string =>
    JSON.stringify([mode, pace, adapts, recorded]);
  return former.mode !== "recorded" && settingsOf(former) === settingsOf(next);
}
