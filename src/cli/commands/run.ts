import type { Command } from "commander";
import { MistakeError } from "../../core/errors.ts";
import { addPeerOptions, wantsMesh } from "../mesh/options.ts";
import { flowArgument, noProfileOption } from "../options.ts";
import { addReportOptions, addWorkflowOptions } from "../run/options.ts";
import { type EditorFlags, metricsOption, portOption } from "../ui/options.ts";

async function run(flow: string, flags: EditorFlags): Promise<void> {
  if (flags.port !== undefined && !flags.ui)
    throw new MistakeError({ message: "--port is the editor's port.", hint: "Add --ui." });
  // Beside --ui, --allow is for the editor, and is no reason to join a mesh.
  if (wantsMesh(flags.ui ? { ...flags, allow: undefined } : flags))
    return (await import("../mesh/run-in-mesh.ts")).runInMesh(flow, flags);
  if (flags.ui) return (await import("../ui/edit-in-browser.ts")).editInBrowser(flow, flags);
  const { loadWorkflow } = await import("../../platform/load-workflow.ts");
  const load = (): ReturnType<typeof loadWorkflow> =>
    loadWorkflow(flow, { set: flags.set, checkFiles: true });
  const hooks = flags.metrics && (await (await import("../ui/metrics.ts")).offerRunMetrics(flags));
  if (flags.watch) {
    const { runWatching } = await import("../run/watch.ts");
    return runWatching(flow, load, flags, hooks);
  }
  const { runInTerminal } = await import("../run/run-in-terminal.ts");
  await runInTerminal(await load(), flags, hooks);
}

export function addRunCommand(program: Command): void {
  const command = addWorkflowOptions(program.command("run"))
    .description("plan a workflow and run it")
    .addArgument(flowArgument())
    .addOption(noProfileOption())
    .option("--watch", "bring in edits to the file and its modules while it runs")
    .option("--state <folder>", "keep state there over a restart")
    .option("--ui", "serve the editor and monitor too")
    .addOption(portOption())
    .addOption(metricsOption())
    .action(run);
  addPeerOptions(addReportOptions(command).optionsGroup("In a mesh:"));
}
