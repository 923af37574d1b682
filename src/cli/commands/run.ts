import type { Command } from "commander";
import { MistakeError } from "../../core/errors.ts";
import type { Workflow } from "../../workflow/graph.ts";

import { addPeerOptions, wantsMesh } from "../mesh/options.ts";
import { flowArgument, noProfileOption } from "../options.ts";
import { addReportOptions, addWorkflowOptions } from "../run/options.ts";
import { type EditorFlags, metricsOption, portOption } from "../ui/options.ts";

async function run(flow: string, flags: EditorFlags): Promise<void> {
  if (flags.port !== undefined && !flags.ui)
    throw new MistakeError({ message: "--port is the editor's port.", hint: "Add --ui." });
  if (flags.ui) return (await import("../ui/edit-in-browser.ts")).editInBrowser(flow, flags);
  const { inVenue, loadToRun } = await import("../run/venue.ts");
  const load = (): Promise<Workflow> => loadToRun(flow, flags);
  // A mistake in the file is told before any peer is called.
  const workflow = flags.watch && !wantsMesh(flags) ? undefined : await load();
  if (workflow && wantsMesh(flags)) (await import("../run/summary.ts")).checkStatsFile(flags, workflow);
  await inVenue(flags, async (venue) => {
    const metrics = flags.metrics && (await (await import("../ui/metrics.ts")).offerRunMetrics(flags, venue));
    const hooks = { ...metrics, venue };
    if (workflow && !flags.watch)
      await (await import("../run/run-in-terminal.ts")).runInTerminal(workflow, flags, hooks);
    else await (await import("../run/watch.ts")).runWatching(flow, load, flags, hooks);
  });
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
