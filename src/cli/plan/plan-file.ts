import { formatDiagnostic } from "../../core/errors.ts";
import { formatDuration, MILLISECOND } from "../../core/time.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { explainPlan } from "../../planner/explain.ts";
import { frontierOf, frontierSvg, type Traded } from "../../planner/frontier.ts";
import { planOnMachines } from "../../planner/placement/plan.ts";
import { type Method, type Plan, planWorkflow } from "../../planner/plan.ts";
import { loadWorkflow } from "../../platform/load-workflow.ts";
import { findProfile } from "../../platform/profile/find-profile.ts";
import { readFileText } from "../../platform/workflow-file.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { printEvent } from "../events.ts";
import { type MeshFlags, visitOptionsOf, wantsMesh } from "../mesh/options.ts";
import { EXIT, print, printJson, say } from "../output.ts";
import { checkOutputFile, writeOutputFile } from "../output-file.ts";
import { describeFrontier, describePlan } from "./describe.ts";
import { parseMachines } from "./machines-file.ts";
import { describePlacement, isMet, planWithOneMore } from "./plan-placement.ts";

export interface PlanFlags extends MeshFlags {
  readonly machines?: string;
  readonly method: Method;
  readonly budget?: number;
  readonly frontier?: boolean;
  readonly against?: Traded;
  readonly svg?: string;
  readonly set?: string[];
  readonly profile?: boolean;
  readonly json?: boolean;
}

function msSince(startedMs: number): number {
  return Math.round(1000 * (performance.now() - startedMs)) / 1000;
}

function warnOfUnmeasured({ nodes }: Workflow, { unmeasured }: Pick<Plan, "unmeasured">): void {
  for (const { node, measure } of unmeasured) {
    const [what, assumed] = measure === "size" ? ["size", "1 byte"] : ["rate (frequency)", "1 Hz"];
    say(
      formatDiagnostic({
        message: `Warning: the goal depends on the ${what} of sensor "${node}", which nothing gives, so this plan takes it as ${assumed}.`,
        hint: `Give "${measure}" in a behavior of "${node}". Otherwise "tutti run" measures it.`,
        location: nodes.find(({ name }) => name === node)?.location,
      }),
    );
  }
}

async function planPlacement(workflow: Workflow, flags: PlanFlags): Promise<void> {
  const { machines: file, budget } = flags;
  const site =
    file === undefined
      ? await (await import("./live-site.ts")).surveyMesh(workflow, visitOptionsOf(flags))
      : parseMachines(await readFileText(file, "machines"), file);
  const startedMs = performance.now();
  const plan = planOnMachines(workflow, site, budget);
  const planningMs = msSince(startedMs);
  const oneMore = planWithOneMore(workflow, site, plan, budget);
  warnOfUnmeasured(workflow, plan);
  if (flags.json) printJson({ ...plan, planningMs, oneMore: oneMore ?? null });
  else print(describePlacement(workflow.goal, plan, oneMore));
  if (!isMet(plan)) process.exitCode = EXIT.noPlan;
}

export async function planFile(file: string, flags: PlanFlags): Promise<void> {
  const { method, budget, against } = flags;
  const written = await loadWorkflow(file, { set: flags.set });
  if (flags.svg !== undefined) checkOutputFile("--svg", flags.svg, written);
  const tell = (event: RunEvent): void => printEvent(event, {});
  const profile = flags.profile === false ? undefined : await findProfile(written, tell);
  const workflow = profile?.apply(written) ?? written;
  if (flags.machines !== undefined || wantsMesh(flags)) return planPlacement(workflow, flags);
  const startedMs = performance.now();
  const plan = planWorkflow(workflow, { method, budget });
  const planningMs = msSince(startedMs);
  const explanation = explainPlan(workflow, plan, budget);
  const frontier = flags.frontier ? frontierOf(workflow, { method, budget, against }) : undefined;
  const expectedDelayMs = profile?.expectedDelayMs(written, plan.behaviors);
  warnOfUnmeasured(workflow, plan);
  if (flags.json) {
    const { status, gap, behaviors, outcome, ...details } = plan;
    const traded = frontier && {
      frontier: frontier.points,
      against: frontier.against,
      complete: frontier.complete,
    };
    printJson({
      status,
      gap,
      behaviors,
      planningMs,
      outcome,
      expectedDelayMs,
      ...details,
      ...explanation,
      ...traded,
    });
  } else {
    print(describePlan(workflow.goal, plan, explanation));
    if (expectedDelayMs !== undefined)
      print(`On this machine, expect a median delay of ${formatDuration(expectedDelayMs * MILLISECOND)}.`);
    if (frontier) print(`\n${describeFrontier(frontier, plan)}`);
  }
  if (frontier && flags.svg !== undefined) {
    writeOutputFile(flags.svg, frontierSvg(frontier, plan));
    say(`Wrote ${flags.svg}.`);
  }
  if (!isMet(plan)) process.exitCode = EXIT.noPlan;
}
