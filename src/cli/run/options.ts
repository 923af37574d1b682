import { type Command, InvalidArgumentError } from "commander";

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

function parsePace(written: string): number {
  const pace = Number(written);
  if (pace > 0 && Number.isFinite(pace)) return pace;
  throw new InvalidArgumentError("Give a number above 0, such as 1 for real time.");
}

export function addInputOptions(command: Command): Command {
  return command
    .option("--set <NODE.PARAM=VALUE>", "set a parameter (repeatable)", (setting, earlier: string[] = []) => [
      ...earlier,
      setting,
    ])
    .option("--pace <speed>", "play recorded input by the clock; 1 is real time", parsePace);
}

export function addWorkflowOptions(command: Command): Command {
  return addInputOptions(command).option("--no-adapt", "keep one plan, whatever it turns out to cost");
}

export function addRunOptions(command: Command): Command {
  return addWorkflowOptions(command)
    .option("--no-profile", "plan by the written rules, even where there is a profile")
    .option("--stats <file>", "write the closing counts to a JSON file")
    .option("--quiet", "print only warnings and errors")
    .option("--json", "print notes, warnings and the summary as JSON lines");
}
