import type { Command } from "commander";
import { MistakeError } from "../../core/errors.ts";
import { USUAL_FLOW } from "../options.ts";
import { addSimulateOptions, type FlowFlags, PAPER_HEADING, type PaperFlags } from "../simulate/flags.ts";

export function addSimulateCommand(program: Command): void {
  addSimulateOptions(program.command("simulate"))
    .description("run a workflow, or the DANS paper's experiment, on a simulated mesh")
    .argument("[flow]", `the workflow file (default: "${USUAL_FLOW}")`)
    .action(async (flow: string | undefined, flags: FlowFlags & PaperFlags, command: Command) => {
      if (flags.paper) {
        if (flow !== undefined) {
          throw new MistakeError({
            message: "--paper runs the paper's own workflow.",
            hint: `Leave out --paper, or ${flow}.`,
          });
        }
        const { simulatePaper } = await import("../simulate/paper.ts");
        await simulatePaper(flags);
        return;
      }
      const stray = command.options.find(
        (option) =>
          option.helpGroupHeading === PAPER_HEADING &&
          command.getOptionValueSource(option.attributeName()) === "cli",
      );
      if (stray) {
        throw new MistakeError({
          message: `${stray.long} belongs to the paper's experiment.`,
          hint: "Add --paper. For a workflow, --peers sets the size of the mesh, and its file the routing.",
        });
      }
      const { simulateFlow } = await import("../simulate/flow.ts");
      await simulateFlow(flow ?? USUAL_FLOW, flags);
    });
}
