import { type Command, Option } from "commander";
import { ORDERS, UNITS } from "../../connectors/logs/read/settings.ts";
import { inspectLogFile, type LogOptions } from "../inspect/log.ts";

function headerOf(text: string): unknown {
  if (text === "true" || text === "false") return text === "true";
  return /^[\d,]+$/.test(text) ? text.split(",").map(Number) : text.split(",");
}

function addLogOptions(command: Command): Command {
  return command
    .option(
      "--time <column>",
      "the time column, by name or by number from 1, or its parts with commas between",
    )
    .addOption(new Option("--unit <unit>", "the unit of times that are numbers").choices(UNITS))
    .option("--zone <zone>", "the zone of dates that name none, as Europe/Paris")
    .option("--format <pattern>", "the pattern of ambiguous dates, as DD/MM/YYYY")
    .option("--rate <number>", "rows a second, or frames a second of the --time column", Number)
    .addOption(new Option("--order <order>", "what decides where the clock goes back").choices(ORDERS))
    .option("--header <lines>", "the header's lines or the names, with commas between, or false", headerOf)
    .option("--skip <lines>", "how many lines at the start to pass over", Number)
    .option("--encoding <name>", "the text's encoding, as windows-1250");
}

async function inspect(paths: string[], options: LogOptions): Promise<void> {
  const { inspectIfBag } = await import("../inspect/bag.ts");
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
