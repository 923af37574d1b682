import { type Command, Option } from "commander";
import { UNITS } from "../../connectors/logs/read/time-names.ts";
import type { TimeSettings } from "../../connectors/logs/read/timing.ts";
import { print, printJson, say } from "../output.ts";

async function inspect(log: string, { json, ...settings }: TimeSettings & { json?: boolean }): Promise<void> {
  if (await (await import("../inspect-bag.ts")).inspectIfBag(log, { json, ...settings })) return;
  const { inspectLog } = await import("../../connectors/logs/inspect/inspect-log.ts");
  const { formatLogReport } = await import("../inspect-text.ts");
  const notes = new Set<string>();
  const { report, mistake } = await inspectLog(log, settings, (note) => notes.add(note));
  if (json) printJson(report);
  else print(formatLogReport(report));
  for (const note of notes) say(note);
  if (mistake) throw mistake;
}

export function addInspectCommand(program: Command): void {
  program
    .command("inspect")
    .description("describe a log: its columns, time unit, rate, gaps and order")
    .argument("<log>", "the log, or - for standard input")
    .option("--time <column>", "the time column, by name or by number from 1")
    .addOption(new Option("--unit <unit>", "the unit of times that are numbers").choices(UNITS))
    .option("--zone <zone>", "the zone of dates that name none, as Europe/Paris")
    .option("--format <pattern>", "the pattern of ambiguous dates, as DD/MM/YYYY")
    .option("--json", "print the result as JSON")
    .action(inspect);
}
