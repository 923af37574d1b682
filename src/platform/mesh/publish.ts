import { createHash, randomBytes } from "node:crypto";
import { poolName } from "../../cluster/directory/screening.ts";
import type { Publication } from "../../cluster/registry/entry.ts";
import { MistakeError } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { modeOf } from "../../engine/sensors/sensor-group.ts";
import { planWorkflow } from "../../planner/plan.ts";
import type { NodeDefinition } from "../../workflow/definition.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { variablesIn } from "../../workflow/variables.ts";
import { findOperator } from "../find-operator.ts";
import { type LoadOptions, loadWorkflowInPart } from "../load-workflow.ts";
import { hashModule } from "../modules/module-sources.ts";

export interface PublishOptions {
  readonly pace?: number;
  readonly adapt?: boolean;
  /** The nodes that stay in this process. */
  readonly kept: readonly string[];
  report(event: RunEvent): void;
}

export function newVersion(): string {
  return randomBytes(6).toString("hex");
}

/** A node that will run on another peer may read variables that only that peer has. */
export function loadForMesh(path: string, options: LoadOptions, isDeployed: boolean): Promise<Workflow> {
  const isElsewhere = (node: unknown): boolean =>
    (isDeployed || ownMember(node, "where") !== undefined) &&
    variablesIn(node).some((name) => process.env[name] === undefined);
  return loadWorkflowInPart(path, options, isElsewhere);
}

/** Whether a program gave the operator itself, so that no other peer can have it. */
export function isProgramsOwn({ use, operator }: WorkflowNode): boolean {
  return use === undefined && operator !== undefined;
}

function writtenNode({ definition }: Workflow, name: string): NodeDefinition {
  return ownMember(definition?.nodes, name) as NodeDefinition;
}

/** The parameters of a node that stays here are nobody else's business. */
function sharedNode(written: NodeDefinition, isKept: boolean): NodeDefinition {
  const { with: _, behaviors: __, ...rest } = written;
  return isKept ? { ...rest, use: "kept", pin: undefined } : written;
}

async function moduleHashOf(
  { use, operator, modulePath }: WorkflowNode,
  folder = ".",
): Promise<string | undefined> {
  if (use === undefined) return undefined;
  const path = operator ? modulePath : ownMember(await findOperator(use, folder), "modulePath");
  return typeof path === "string" ? hashModule(path) : undefined;
}

/** Grants depend on parameters, so nodes that touch anything share a pool only if those are the same. */
function poolOf(node: WorkflowNode, written: NodeDefinition, module: string | undefined): string {
  const settings = [written.with, written.behaviors];
  const isParticular = !node.operator || node.operator.access || variablesIn(settings).length > 0;
  const particulars = isParticular ? createHash("sha256").update(JSON.stringify(settings)).digest("hex") : "";
  return poolName(`${module?.slice(0, 16) ?? node.use ?? ""} ${particulars.slice(0, 16)}`, node);
}

function planFor(workflow: Workflow, report: PublishOptions["report"]): Readonly<Record<string, string>> {
  const { status, behaviors } = planWorkflow(workflow, { tolerateLoops: true });
  if (status !== "optimal" && status !== "feasible") {
    const message = 'No plan meets the goal, so the closest one runs. "tutti plan" shows what is in the way.';
    report({ type: "warning", message });
  }
  if (Object.keys(behaviors).length > 0) report({ type: "plan", behaviors, reason: "as planned" });
  return behaviors;
}

function checkRunnable(node: WorkflowNode, isKept: boolean): void {
  const refuse = (message: string, hint: string): never => {
    throw new MistakeError({ message, hint, location: node.location });
  };
  if (node.use === "input") refuse(`Nothing can push into "${node.name}" in a mesh.`, "Use another sensor.");
  if (isProgramsOwn(node) && !isKept)
    refuse(
      `No other peer can have the operator of "${node.name}".`,
      'Put it in a file, and give "use" the path.',
    );
  if (node.use === undefined && !node.operator && node.inputs.length === 0)
    refuse(`The node "${node.name}" can be planned, but not run.`, 'Give it "use" or "from".');
}

/** Plans a workflow, and describes it for other peers. */
export async function publish(
  workflow: Workflow,
  { pace, adapt = true, kept, report }: PublishOptions,
): Promise<Publication> {
  for (const node of workflow.nodes) checkRunnable(node, kept.includes(node.name));
  const planned = planFor(workflow, report);
  const nodes = await Promise.all(
    workflow.nodes.map(async (node) => {
      const isKept = kept.includes(node.name);
      const module = isKept ? undefined : await moduleHashOf(node, workflow.folder);
      return {
        name: node.name,
        pool: isKept ? "" : poolOf(node, writtenNode(workflow, node.name), module),
        module,
        behaviors: node.behaviors.flatMap(({ name }) => name ?? []),
        rules: node.behaviors.map(({ rules }) => ({ ...rules })),
        planned: ownMember(planned, node.name) as string | undefined,
        isKept,
      };
    }),
  );
  // The file's order settles the nodes' order, which peers must agree on.
  const names = Object.keys(workflow.definition?.nodes ?? {}).filter((name) =>
    nodes.some((node) => node.name === name),
  );
  const shared = names.map((name) => [name, sharedNode(writtenNode(workflow, name), kept.includes(name))]);
  return {
    name: workflow.name,
    version: newVersion(),
    definition: { ...workflow.definition, nodes: Object.fromEntries(shared) },
    mode: modeOf(workflow.nodes, pace),
    pace,
    adapts: adapt,
    nodes,
  };
}
