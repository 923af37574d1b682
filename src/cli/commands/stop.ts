import type { Command } from "commander";
import { addJoinOptions, type MeshFlags, visitOptionsOf } from "../mesh/options.ts";
import { say } from "../output.ts";

export function addStopCommand(program: Command): void {
  addJoinOptions(program.command("stop"))
    .description("end a workflow in a mesh")
    .argument("<name>", "the workflow's name, as tutti status shows it")
    .action(async (name: string, flags: MeshFlags) => {
      const options = visitOptionsOf(flags);
      const { visitMesh } = await import("../../platform/mesh/connect.ts");
      await visitMesh(options, ({ client }) => client.stop(name));
      say(`Stopped ${name}.`);
    });
}
