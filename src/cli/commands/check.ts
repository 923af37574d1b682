import type { Command } from "commander";
import { type Diagnostic, formatDiagnostic, MistakeError } from "../../core/errors.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { withUsersInHint } from "../../workflow/place.ts";
import { flowArgument, setOption } from "../options.ts";
import { flattenDiagnostic, print, printJson, say } from "../output.ts";

/** Enough to settle most goals, and little enough that checking stays quick. */
const PLANNING_BUDGET = 2_000_000;

interface Options {
  readonly set?: string[];
  readonly json?: boolean;
  readonly grants?: boolean;
}

/** Planning also finds mistakes of its own, such as a loop that never settles. */
async function warningsFor(workflow: Workflow): Promise<Diagnostic[]> {
  const { planWorkflow } = await import("../../planner/plan.ts");
  const { BUILT_INS } = await import("../../connectors/built-ins.ts");
  const { checkStage } = await import("../../connectors/stage-check.ts");
  const plan = planWorkflow(workflow, { budget: PLANNING_BUDGET, tolerateLoops: true });
  const warnings = [...(workflow.warnings ?? []), ...(await checkStage(workflow))];
  for (const { name, use, operator, modulePath, inputs, location } of workflow.nodes) {
    if (!operator && inputs.length === 0) {
      const message = `"${name}" has neither "use" nor "from", so the workflow can be planned but not run.`;
      warnings.push({ message, location });
    }
    if (modulePath !== undefined && BUILT_INS.has(use ?? "")) {
      const message = `"${name}" uses the installed package "${use}", and not the built-in of that name.`;
      warnings.push({ message, hint: "To use the built-in, remove the package.", location });
    }
  }
  if (plan.status === "infeasible" && plan.unmeasured.length === 0) {
    const hint = '"tutti plan" shows the closest, which is what "tutti run" would use.';
    warnings.push({ message: "no plan meets the goal.", hint, location: workflow.goalLocation });
  }
  return warnings
    .map(withUsersInHint)
    .map((warning) => ({ ...warning, message: `Warning: ${warning.message}` }));
}

/** The workflow is for other machines, so this one need not have its files, variables or devices. */
async function printGrants(file: string, { set, json }: Options): Promise<void> {
  const { loadForMesh } = await import("../../platform/mesh/modules.ts");
  const { grantsNeededBy } = await import("../../platform/mesh/needed-grants.ts");
  const { formatGrants } = await import("../mesh/grants-text.ts");
  const workflow = await loadForMesh(file, { set }, true);
  const grants = await grantsNeededBy(workflow);
  const { name, nodes } = workflow;
  if (json) printJson({ valid: true, name, nodes: nodes.length, mistakes: [], warnings: [], grants });
  else print(formatGrants(grants));
}

async function check(file: string, { set, json, grants }: Options): Promise<void> {
  const { loadWorkflow } = await import("../../platform/load-workflow.ts");
  const { preflight } = await import("../../platform/preflight.ts");
  try {
    if (grants) return await printGrants(file, { set, json });
    const workflow = await loadWorkflow(file, { set, checkFiles: true });
    const warnings = await warningsFor(workflow);
    await preflight(workflow);
    const { name, nodes } = workflow;
    if (json)
      printJson({
        valid: true,
        name,
        nodes: nodes.length,
        mistakes: [],
        warnings: warnings.map(flattenDiagnostic),
      });
    else {
      for (const warning of warnings) say(formatDiagnostic(warning));
      say(`${file} is valid: ${nodes.length} ${nodes.length === 1 ? "node" : "nodes"}.`);
    }
  } catch (error) {
    if (!(error instanceof MistakeError)) throw error;
    const mistakes = error.diagnostics.map(withUsersInHint);
    if (json) printJson({ valid: false, mistakes: mistakes.map(flattenDiagnostic), warnings: [] });
    throw new MistakeError(...mistakes);
  }
}

export function addCheckCommand(program: Command): void {
  program
    .command("check")
    .description("find the mistakes in a workflow, without running it")
    .addArgument(flowArgument())
    .addOption(setOption())
    .option("--grants", "print what peers must allow in order to run it")
    .option("--json", "print the result as JSON")
    .action(check);
}
