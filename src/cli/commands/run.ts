import type { Command } from "commander";
import { addRunOptions, type RunFlags } from "../run/options.ts";

export function addRunCommand(program: Command): void {
  addRunOptions(program.command("run"))
    .description("plan a workflow and run it")
    .argument("[flow]", "the workflow file", "flow.yaml")
    .action(async (flow: string, flags: RunFlags) => {
      const { loadWorkflow } = await import("../../host/load-workflow.ts");
      const { runInTerminal } = await import("../run/run-in-terminal.ts");
      await runInTerminal(await loadWorkflow(flow, { set: flags.set, checkFiles: true }), flags);
    });
}
