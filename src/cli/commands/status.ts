import type { Command } from "commander";
import { addJoinOptions, type MeshFlags, visitOptionsOf } from "../mesh/options.ts";
import { print, printJson } from "../output.ts";

export function addStatusCommand(program: Command): void {
  addJoinOptions(program.command("status"))
    .description("show a mesh's peers, and where each node runs")
    .option("--json", "print the result as JSON")
    .action(async (flags: MeshFlags) => {
      const options = visitOptionsOf(flags);
      const { visitMesh } = await import("../../platform/mesh/connect.ts");
      const { formatStatus } = await import("../mesh/status-text.ts");
      const status = await visitMesh(options, (connection) => connection.status());
      if (flags.json) printJson(status);
      else print(formatStatus(status));
    });
}
