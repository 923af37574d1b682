import type { Command } from "commander";
import { addJoinOptions, type MeshFlags, visitOptionsOf } from "../mesh/options.ts";
import { sayNote } from "../output.ts";

export function addStopCommand(program: Command): void {
  addJoinOptions(program.command("stop"))
    .description("end a workflow in a mesh")
    .argument("<name>", "the workflow's name, as tutti status shows it")
    .option("--json", "print messages as JSON lines")
    .action(async (name: string, flags: MeshFlags) => {
      const options = visitOptionsOf(flags);
      const { visitMesh } = await import("../../platform/mesh/connect.ts");
      await visitMesh(options, ({ client }) => client.stop(name));
      sayNote(`Stopped ${name}.`);
    });
}
