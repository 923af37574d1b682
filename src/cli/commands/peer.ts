import type { Command } from "commander";
import { addPeerOptions, type MeshFlags } from "../mesh/options.ts";
import { metricsOption } from "../ui/options.ts";

export function addPeerCommand(program: Command): void {
  addPeerOptions(program.command("peer"))
    .description("lend this machine to a mesh")
    .option("--state <folder>", "keep members, deployed workflows and their state there over a restart")
    .addOption(metricsOption())
    .option("--quiet", "print only the ready line, warnings and errors")
    .option("--json", "print messages as JSON lines")
    .action(async (flags: MeshFlags) => (await import("../mesh/serve.ts")).servePeer(flags));
}
