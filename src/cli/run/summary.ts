import type { RunStats } from "../../engine/observe/stats.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { MeshFlags } from "../mesh/options.ts";
import { say } from "../output.ts";
import { checkOutputFile, writeOutputFile } from "../output-file.ts";
import type { RunFlags } from "./options.ts";
import { formatSummary } from "./stats-text.ts";

const STATS_VERSION = 1;

/** Before the run, so that a long one does not end with nowhere to put its counts. */
export function checkStatsFile(
  { stats, key, settings }: RunFlags & MeshFlags,
  workflow: Workflow,
  others: readonly string[] = [],
): void {
  if (stats !== undefined)
    checkOutputFile("--stats", stats, workflow, [others, key ?? [], settings ?? []].flat());
}

export function printSummary(name: string, stats: RunStats, flags: RunFlags): void {
  if (!flags.quiet)
    say(flags.json ? JSON.stringify({ type: "summary", ...stats }) : formatSummary(name, stats));
  if (flags.stats !== undefined)
    writeOutputFile(flags.stats, `${JSON.stringify({ version: STATS_VERSION, name, ...stats }, null, 2)}\n`);
}
