import type { Command } from "commander";
import { addLogOptions, inspectLogFile, type LogOptions } from "../inspect-text.ts";

async function inspect(paths: string[], options: LogOptions): Promise<void> {
  const { inspectIfBag } = await import("../inspect-bag.ts");
  if (paths.length === 1 && (await inspectIfBag(paths[0] as string, options))) return;
  await inspectLogFile(paths, options);
}

export function addInspectCommand(program: Command): void {
  const command = program
    .command("inspect")
    .description("describe a log or a ROS bag: its columns or topics, times, rate, gaps and order")
    .argument("<log...>", "the log, several to read as one, a bag, or - for standard input");
  addLogOptions(command).option("--json", "print the result as JSON").action(inspect);
}
