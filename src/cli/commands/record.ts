import type { Command } from "commander";
import { addPeerOptions } from "../mesh/options.ts";
import { noProfileOption, wholeNumber } from "../options.ts";
import type { RecordFlags } from "../recording/record.ts";
import { addReportOptions, addWorkflowOptions } from "../run/options.ts";

export function addRecordCommand(program: Command): void {
  const command = addReportOptions(addWorkflowOptions(program.command("record")).addOption(noProfileOption()))
    .description("run a workflow, and save what its sensors emit")
    .argument("<flow>", "the workflow file")
    .argument("<file>", "the recording to write, such as rehearsal.mcap")
    .option("--force", "replace an earlier recording of that name")
    .option(
      "--lossy [quality]",
      "keep frames as JPEG, at a quality from 1 to 100 (85 if none is given)",
      wholeNumber(1, 100),
    )
    .action(async (flow: string, file: string, flags: RecordFlags) => {
      const { record } = await import("../recording/record.ts");
      await record(flow, file, flags);
    });
  addPeerOptions(command.optionsGroup("In a mesh:"));
}
