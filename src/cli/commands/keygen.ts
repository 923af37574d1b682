import type { Command } from "commander";
import { createMeshKey } from "../../platform/mesh/api.ts";
import { sayNote } from "../output.ts";

export function addKeygenCommand(program: Command): void {
  program
    .command("keygen")
    .description("make a mesh key")
    .argument("<file>", "where to write it")
    .option("--json", "print messages as JSON lines")
    .action(async (file: string) => {
      await createMeshKey(file);
      sayNote(`Wrote ${file}. Copy it to each machine of the mesh, and keep it from everyone else.`);
    });
}
