import type { Command } from "commander";
import { addJoinOptions, type MeshFlags, visitOptionsOf } from "../mesh/options.ts";
import { flowArgument } from "../options.ts";
import { printJson, say } from "../output.ts";
import { addWorkflowOptions, type RunFlags } from "../run/options.ts";

async function deploy(flow: string, flags: MeshFlags & RunFlags): Promise<void> {
  const options = visitOptionsOf(flags);
  const { loadForMesh } = await import("../../platform/mesh/publish.ts");
  const workflow = await loadForMesh(flow, { set: flags.set }, true);
  const { visitMesh } = await import("../../platform/mesh/connect.ts");
  const { formatWorkflow } = await import("../mesh/status-text.ts");
  const summary = await visitMesh(options, (client) =>
    client.deploy(workflow, { pace: flags.pace, adapt: flags.adapt }),
  );
  if (flags.json) printJson(summary);
  else say(formatWorkflow(summary));
}

export function addDeployCommand(program: Command): void {
  addWorkflowOptions(addJoinOptions(program.command("deploy")))
    .description("leave a workflow running in a mesh, in place of any of the same name")
    .addArgument(flowArgument())
    .option("--json", "print where its nodes run as JSON")
    .action(deploy);
}
