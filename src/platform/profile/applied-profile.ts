import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { decodeText } from "../../connectors/text.ts";
import type { FlowRule, Rules } from "../../core/behavior.ts";
import { MistakeError } from "../../core/errors.ts";
import { ownMember } from "../../core/value-path.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { aimOf } from "../../planner/aim.ts";
import { checkLoops } from "../../planner/loops.ts";
import { modelOf } from "../../planner/model.ts";
import { isProcessorTime, RuledDemands } from "../../planner/placement/demand.ts";
import { Schedule } from "../../planner/placement/schedule.ts";
import { MAIN_SEAT, ONE_MACHINE, type Seat } from "../../planner/placement/site.ts";
import type { Behavior, Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { writtenParams } from "../state/written-params.ts";
import type { BehaviorProfile, Line, NodeProfile, Profile } from "./format.ts";
import { readProfiles, thisMachine } from "./profile-file.ts";

/** Covers what the user wrote. Behaviors that the operator brings are matched by name, so it may gain some. */
export function fingerprintOf(workflow: Workflow, node: WorkflowNode): string {
  const { use, modulePath, thread, behaviors } = node;
  const written = ownMember(workflow.definition?.nodes, node.name);
  const settings = behaviors.map(({ name = "", params }) => {
    const behavior = ownMember(ownMember(written, "behaviors"), name);
    return `${behavior === undefined ? "" : name} ${writtenParams(workflow, params, [written, behavior])}`;
  });
  const hash = createHash("sha256").update(JSON.stringify([use, thread, [...new Set(settings)]]));
  if (modulePath) hash.update(decodeText(readFileSync(modulePath)).replace(/\r\n?/g, "\n"));
  return hash.digest("hex").slice(0, 16);
}

/** The best behavior's own precision, times another's agreement with it. */
function precisionBy(best: Rules["precision"] = 1, agreement: number): Rules["precision"] {
  if (typeof best === "number") return best * agreement;
  const { gain = best.combine && best.fixed === undefined ? 1 : 0, fixed = 0, curve, combine } = best;
  if (curve) return { curve: curve.map(([x, y]) => [x, y * agreement]), combine };
  return { gain: gain * agreement, fixed: fixed * agreement, combine };
}

function keepingCombine(line: Line, written: Rules["frequency"]): FlowRule {
  return typeof written === "object" && written.combine ? { ...line, combine: written.combine } : line;
}

function rulesBy(measured: BehaviorProfile, { rules }: Behavior, node: WorkflowNode): Rules {
  const { agreement, size, frequency, delay, resource } = measured;
  // A figure that someone chose is worth more than a comparison that knows nothing of the values.
  const keepsPrecision = !node.operator?.compare && rules.precision !== undefined;
  const best = node.behaviors[0]?.rules.precision;
  return {
    ...rules,
    ...(agreement !== undefined && !keepsPrecision && { precision: precisionBy(best, agreement) }),
    ...(size && { size }),
    ...(frequency && { frequency: keepingCombine(frequency, rules.frequency) }),
    ...(delay && { delay }),
    ...(resource && isProcessorTime(rules) && { resource }),
  };
}

/** A profile, matched with the nodes that it still describes. */
export class AppliedProfile {
  /** Nodes that have changed since they were measured. */
  readonly outdated: readonly string[];
  private readonly profile: Profile;
  private readonly nodes = new Map<string, NodeProfile & { readonly use: string | undefined }>();

  constructor(profile: Profile, workflow: Workflow) {
    const { nodes } = workflow;
    const measured = new Map(profile.nodes.map((node) => [node.name, node]));
    for (const node of nodes) {
      const entry = measured.get(node.name);
      if (entry && entry.fingerprint === fingerprintOf(workflow, node))
        this.nodes.set(node.name, { ...entry, use: node.use });
    }
    this.profile = profile;
    this.outdated = nodes
      .map(({ name }) => name)
      .filter((name) => measured.has(name) && !this.nodes.has(name));
  }

  /** Lays the measured rules over a workflow's own. They outlast an order or an edit that keeps the operator. */
  readonly apply = (workflow: Workflow): Workflow => {
    const profiled = (node: WorkflowNode): WorkflowNode => {
      const entry = this.nodes.get(node.name);
      if (!entry || entry.use !== node.use) return node;
      const behaviors = node.behaviors.map((behavior) => {
        const measured = entry.behaviors.find(({ name }) => name === behavior.name);
        return measured ? { ...behavior, rules: rulesBy(measured, behavior, node) } : behavior;
      });
      return { ...node, behaviors };
    };
    return { ...workflow, nodes: workflow.nodes.map(profiled) };
  };

  /** The operators' time for one result, with the nodes of the main thread taking turns. */
  workMs(workflow: Workflow, behaviors: Readonly<Record<string, string | undefined>>): number {
    const nodes = this.apply(workflow).nodes.map((node) => ({
      ...node,
      pin: behaviors[node.name] ?? node.pin,
    }));
    const model = modelOf({ ...workflow, nodes });
    checkLoops(model, aimOf(workflow), true);
    const seats = nodes.map(
      ({ name }): Seat => ({ ...MAIN_SEAT, thread: this.nodes.get(name)?.worksApart ? "apart" : "main" }),
    );
    return new Schedule(model, ONE_MACHINE).run(new RuledDemands(model).of(nodes.map(() => 0)), seats).workMs;
  }

  /** The median delay that a plan's results should have, from entering the workflow to leaving it. */
  expectedDelayMs(workflow: Workflow, behaviors: Readonly<Record<string, string>>): number {
    const { gain, fixed } = this.profile.delay ?? { gain: 1, fixed: 0 };
    return gain * this.workMs(workflow, behaviors) + fixed;
  }
}

/** A damaged profile is reported and passed over, for a show must go on. */
export async function openProfile(
  file: string,
  workflow: Workflow,
  report: (event: RunEvent) => void,
): Promise<AppliedProfile | undefined> {
  const again = 'Run "tutti profile" to measure';
  try {
    const profile = (await readProfiles(file)).find(({ machine }) => machine === thisMachine());
    if (!profile) {
      report({
        type: "note",
        message: `${file} is from another machine, and is not used. ${again} this one.`,
      });
      return undefined;
    }
    const applied = new AppliedProfile(profile, workflow);
    const outdated = applied.outdated.join(", ");
    const except = outdated && `, but not for what has changed since: ${outdated}. ${again} again`;
    report({ type: "note", message: `Using the costs in ${file}${except}.` });
    return applied;
  } catch (error) {
    if (!(error instanceof MistakeError)) throw error;
    report({ type: "warning", message: error.message });
    return undefined;
  }
}
