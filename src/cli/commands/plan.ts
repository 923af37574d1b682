import { type Command, InvalidArgumentError, Option } from "commander";
import { addJoinOptions } from "../mesh/options.ts";
import { flowArgument, noProfileOption, setOption } from "../options.ts";
import type { PlanFlags } from "../plan/plan-file.ts";

function parseBudget(written: string): number {
  const budget = Number(written);
  if (written.trim() !== "" && budget >= 0 && Number.isFinite(budget)) return budget;
  throw new InvalidArgumentError("Give a number of steps, such as 1e9.");
}

export function addPlanCommand(program: Command): void {
  const asFrontier = { frontier: true };
  const command = program
    .command("plan")
    .description(
      "choose the behaviors, and with --machines or a mesh the places, that best meet a workflow's goal",
    )
    .addArgument(flowArgument())
    .addOption(
      new Option("--method <name>", "how to search")
        .choices(["exact", "qstream", "exhaustive"])
        .default("exact"),
    )
    .option("--budget <steps>", "the most work to spend on a search", parseBudget)
    .option("--frontier", "also give the trade-off between precision and a cost")
    .addOption(
      new Option("--against <cost>", "the frontier's cost")
        .choices(["delay", "resource"])
        .implies(asFrontier),
    )
    .addOption(new Option("--svg <file>", "draw the frontier in an SVG file").implies(asFrontier))
    .option("--machines <file>", "also place the nodes, on the machines that a file describes")
    .addOption(setOption())
    .addOption(noProfileOption())
    .option("--json", "print the result as JSON")
    .action(async (file: string, flags: PlanFlags) => {
      const { planFile } = await import("../plan/plan-file.ts");
      await planFile(file, flags);
    });
  addJoinOptions(command);
  const meshFlags = ["mesh", "settings", "key", "join", "mdns"];
  for (const option of command.options) {
    const name = option.attributeName();
    if (name === "machines") option.conflicts(meshFlags);
    if (["method", "frontier", "against", "svg"].includes(name)) option.conflicts(["machines", ...meshFlags]);
  }
}
