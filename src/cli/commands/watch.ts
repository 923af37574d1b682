import type { Command } from "commander";
import { addJoinOptions } from "../mesh/options.ts";
import { wholeNumber } from "../options.ts";
import type { WatchFlags } from "../watch/watch-node.ts";

export function addWatchCommand(program: Command): void {
  const command = program
    .command("watch")
    .description("print a running node's values and rate")
    .argument("<node>", "the node, or NODE.PORT")
    .option("--workflow <name>", "which workflow, if several have that node: its name, process id or peer")
    .option("--count <number>", "end after so many values", wholeNumber(1, Number.MAX_SAFE_INTEGER))
    .option("--json", "print JSON lines")
    .action(async (output: string, flags: WatchFlags) => {
      const { watchNode } = await import("../watch/watch-node.ts");
      await watchNode(output, flags);
    });
  addJoinOptions(command.optionsGroup("In a mesh:"));
}
