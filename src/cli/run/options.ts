import type { Command } from "commander";
import { paceOption, setOption } from "../options.ts";

/** The flags of every command that runs a workflow. */
export interface RunFlags {
  readonly set?: readonly string[];
  readonly pace?: number;
  readonly stats?: string;
  readonly state?: string;
  readonly adapt?: boolean;
  readonly profile?: boolean;
  readonly quiet?: boolean;
  readonly json?: boolean;
}

export function addInputOptions(command: Command): Command {
  return command.addOption(setOption()).addOption(paceOption());
}

export function addWorkflowOptions(command: Command): Command {
  return addInputOptions(command).option("--no-adapt", "keep one plan, whatever it turns out to cost");
}

export function addReportOptions(command: Command): Command {
  return command
    .option("--stats <file>", "write the closing counts to a JSON file")
    .option("--quiet", "print only warnings and errors")
    .option("--json", "print notes, warnings and the summary as JSON lines");
}
