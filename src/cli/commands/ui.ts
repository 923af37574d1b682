import type { Command } from "commander";
import { addJoinOptions, allowOption } from "../mesh/options.ts";
import { flowArgument } from "../options.ts";
import { type EditorFlags, portOption } from "../ui/options.ts";

export function addUiCommand(program: Command): void {
  addJoinOptions(program.command("ui").addOption(portOption()).addOption(allowOption()))
    .description("edit, run and watch a workflow in a browser")
    .addArgument(flowArgument("the workflow file, which need not exist yet"))
    .option("--json", "print the address and messages as JSON lines")
    .action(async (flow: string, flags: EditorFlags) => {
      const { editInBrowser } = await import("../ui/edit-in-browser.ts");
      await editInBrowser(flow, flags);
    });
}
