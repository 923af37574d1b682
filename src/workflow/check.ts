import type { Diagnostic } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import { isRecord, ownMember } from "../core/value-path.ts";
import { type AccessChecks, checkAccess } from "./access.ts";
import { checkControlTargets } from "./control-targets.ts";
import type { WorkflowDefinition } from "./definition.ts";
import type { Workflow } from "./graph.ts";
import { withoutAnnotations } from "./inputs.ts";
import { FORMAT_VERSION, NODE_KEYS, WORKFLOW_KEYS } from "./keys.ts";
import { LIMITS } from "./limits.ts";
import { type DraftNode, type NodeScope, type OperatorAnswer, readNode } from "./node.ts";
import { orderNodes } from "./node-order.ts";
import { warningsOfKeylessCopies } from "./parallel.ts";
import { type Locator, Mistakes, Place } from "./place.ts";
import {
  checkName,
  checkVersion,
  describe,
  likelyName,
  present,
  readKeys,
  readMap,
  readText,
} from "./read.ts";
import { readGoal } from "./rules.ts";
import { bindingsIn } from "./sub-workflows/bindings.ts";
import { checkWiring } from "./wiring.ts";

export type { OperatorAnswer } from "./node.ts";

export interface CheckOptions extends NodeScope, AccessChecks {
  /** For a definition that gives none. */
  readonly name?: string;
  /** From `parseWorkflow`. Without it, a mistake is placed by its path, such as `nodes.camera.use`. */
  readonly locate?: Locator;
  /** Those found earlier, to be reported with the rest. */
  readonly mistakes?: readonly Diagnostic[];
  readonly warnings?: readonly Diagnostic[];
}

const NODES_EXAMPLE = "nodes: { tick: { use: timer }, out: { use: log-out, from: tick } }";

/** Answers `findOperator` from a table, with a suggestion for a name that is not in it. */
export function findAmong(
  operators: ReadonlyMap<string, Operator>,
  use: string,
): Exclude<OperatorAnswer, "elsewhere"> {
  const operator = operators.get(use);
  if (operator) return { operator };
  const likely = likelyName(use, [...operators.keys()]);
  const hint = likely
    ? `Did you mean "${likely}"?`
    : `"tutti operators" lists the built-in ones. A module's path starts with "./".`;
  return { mistake: { message: `Unknown operator ${describe(use)}.`, hint } };
}

/** Each text that some node gives as `use`, so that modules can be loaded before checking. */
export function usesOf(definition: unknown): string[] {
  const nodes = ownMember(definition, "nodes");
  const uses = Object.values(isRecord(nodes) ? nodes : {}).map((node) => ownMember(node, "use"));
  return [...new Set(uses.slice(0, LIMITS.nodes).filter((use) => typeof use === "string"))];
}

function readNodeEntries(value: unknown, place: Place): [string, unknown][] {
  const map = readMap(value ?? {}, place, NODES_EXAMPLE);
  const entries = withoutAnnotations(Object.entries(map ?? {}));
  if (map && entries.length === 0)
    place.reportKey("The workflow has no nodes.", `Add some, like ${NODES_EXAMPLE}.`);
  if (entries.length > LIMITS.nodes) {
    place.reportKey(
      `The workflow has ${entries.length} nodes, and may have ${LIMITS.nodes}.`,
      "Split it in parts.",
    );
    place.mistakes.throwIfAny();
  }
  return entries;
}

/** Checks a definition, and throws one `MistakeError` with all that is wrong in it. */
export function checkWorkflow(definition: unknown, options: CheckOptions): Workflow {
  const mistakes = new Mistakes();
  for (const mistake of options.mistakes ?? []) mistakes.add(mistake);
  const root = new Place(mistakes, options.locate);
  if (!isRecord(definition) && definition !== null) {
    root.report("This is not a workflow.", `A workflow is a map, like ${NODES_EXAMPLE}.`);
    mistakes.throwIfAny();
  }
  const written =
    readKeys(definition, root, { ...WORKFLOW_KEYS, $schema: "" }, (key) =>
      ownMember(ownMember(definition, key), "use") ? 'If it is a node, indent it under "nodes".' : undefined,
    ) ?? {};
  checkVersion(written.version, root.at("version"));
  // A later format's keys would all seem to be mistakes.
  if (typeof written.version === "number" && written.version > FORMAT_VERSION) mistakes.throwIfAny();
  const drafts = new Map<string, DraftNode>();
  for (const [name, value] of readNodeEntries(written.nodes, root.at("nodes"))) {
    const place = root.at("nodes").at(name);
    checkName(name, place, "a node");
    if (Object.hasOwn(NODE_KEYS, name) && value !== null && !isRecord(value)) {
      place.reportKey(`"${name}" stands among the nodes.`, "Indent it further, under its node.");
      continue;
    }
    drafts.set(name, readNode(name, value, place, options));
  }
  const ordered = orderNodes(drafts);
  checkWiring(ordered, drafts);
  checkAccess(ordered, options, mistakes);
  const goal = readGoal(written.goal, root.at("goal"), [...drafts.keys()]);
  const name = readText(written.name, root.at("name")) ?? options.name ?? "workflow";
  const warnings = [...(options.warnings ?? []), ...warningsOfKeylessCopies(ordered)];
  const workflow = present({
    name,
    nodes: ordered.map(({ node }) => node),
    goal,
    goalLocation: goal && root.at("goal").location,
    definition: definition as WorkflowDefinition,
    bindings: bindingsIn(definition),
    warnings: warnings.length > 0 ? warnings : undefined,
  });
  checkControlTargets(workflow, drafts);
  mistakes.throwIfAny();
  return workflow;
}
