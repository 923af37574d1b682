import type { Command } from "commander";
import { addJoinOptions, type MeshFlags, visitOptionsOf } from "../mesh/options.ts";
import { flowArgument, noProfileOption } from "../options.ts";
import { printJson, say } from "../output.ts";
import { addWorkflowOptions, type RunFlags } from "../run/options.ts";

async function deploy(flow: string, flags: MeshFlags & RunFlags): Promise<void> {
  const options = visitOptionsOf(flags);
  const { loadForMesh } = await import("../../platform/mesh/modules.ts");
  const workflow = await loadForMesh(flow, { set: flags.set }, true);
  const { visitMesh } = await import("../../platform/mesh/connect.ts");
  const { formatWorkflow } = await import("../mesh/status-text.ts");
  const { findProfile } = await import("../../platform/profile/find-profile.ts");
  const profile =
    flags.profile === false ? undefined : await findProfile(workflow, (event) => options.onEvent?.(event));
  const summary = await visitMesh(options, ({ client }) =>
    client.deploy(workflow, { pace: flags.pace, adapt: flags.adapt, profiled: profile?.apply }),
  );
  if (flags.json) printJson(summary);
  else say(formatWorkflow(summary));
}

export function addDeployCommand(program: Command): void {
  addWorkflowOptions(addJoinOptions(program.command("deploy")))
    .description("leave a workflow running in a mesh, in place of any of the same name")
    .addArgument(flowArgument())
    .addOption(noProfileOption())
    .option("--json", "print where its nodes run as JSON")
    .action(deploy);
}
