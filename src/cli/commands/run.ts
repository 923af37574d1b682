import type { Command } from "commander";
import { addPeerOptions, type MeshFlags, wantsMesh } from "../mesh/options.ts";
import { addRunOptions, type RunFlags } from "../run/options.ts";

interface Flags extends RunFlags, MeshFlags {
  readonly watch?: boolean;
}

async function run(flow: string, flags: Flags): Promise<void> {
  if (wantsMesh(flags)) return (await import("../mesh/run-in-mesh.ts")).runInMesh(flow, flags);
  const { loadWorkflow } = await import("../../host/load-workflow.ts");
  const load = (): ReturnType<typeof loadWorkflow> =>
    loadWorkflow(flow, { set: flags.set, checkFiles: true });
  if (flags.watch) {
    const { runWatching } = await import("../run/watch.ts");
    return runWatching(flow, load, flags);
  }
  const { runInTerminal } = await import("../run/run-in-terminal.ts");
  await runInTerminal(await load(), flags);
}

export function addRunCommand(program: Command): void {
  addPeerOptions(addRunOptions(program.command("run")))
    .description("plan a workflow and run it")
    .argument("[flow]", "the workflow file", "flow.yaml")
    .option("--watch", "bring in edits to the file and its modules while it runs")
    .option("--state <folder>", "keep state there over a restart")
    .action(run);
}
