import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { startEngine } from "../../host/run.ts";
import type { RunStats } from "../../runtime/engine.ts";
import type { RunEvent } from "../../runtime/events.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { say } from "../output.ts";
import type { RunFlags } from "./options.ts";
import { showPanel } from "./panel.ts";
import { watchProcess } from "./signals.ts";
import { formatSummary } from "./stats-text.ts";

const STATS_VERSION = 1;

function describeEvent(event: RunEvent): string | undefined {
  switch (event.type) {
    case "note":
    case "warning":
      return [event.type === "warning" && "warning", event.node, event.message].filter(Boolean).join(": ");
    case "plan": {
      const choices = Object.entries(event.behaviors).map(([node, behavior]) => `${node} ${behavior}`);
      return `Running ${choices.join(", ")}, ${event.reason}.`;
    }
    default:
      return undefined;
  }
}

export function printEvent(event: RunEvent, { quiet, json }: RunFlags): void {
  const text = describeEvent(event);
  if (text && (!quiet || event.type === "warning")) say(json ? JSON.stringify(event) : text);
}

/** Found before the run, so that a long one does not end with nowhere to put its counts. */
function checkWritable(file: string): void {
  try {
    accessSync(existsSync(file) ? file : dirname(resolve(file)), constants.W_OK);
  } catch (error) {
    throw new MistakeError({
      message: `--stats cannot write this file: ${messageOf(error)}`,
      location: { file },
    });
  }
}

export function printSummary(name: string, stats: RunStats, flags: RunFlags): void {
  if (!flags.quiet)
    say(flags.json ? JSON.stringify({ type: "summary", ...stats }) : formatSummary(name, stats));
  if (flags.stats)
    writeFileSync(flags.stats, `${JSON.stringify({ version: STATS_VERSION, name, ...stats }, null, 2)}\n`);
}

/** Runs a workflow to its end, with its messages, panel and summary on standard error. */
export async function runInTerminal(
  workflow: Workflow,
  flags: RunFlags,
  onEvent?: (event: RunEvent) => void,
): Promise<void> {
  if (flags.stats) checkWritable(flags.stats);
  // A sensor says that it listens before the run has begun, and a script may signal as soon as it reads that.
  let interrupted = false;
  const interrupt = (): void => {
    interrupted = true;
  };
  process.once("SIGINT", interrupt).once("SIGTERM", interrupt);
  const engine = await startEngine(workflow, {
    pace: flags.pace,
    onEvent: (event) => {
      printEvent(event, flags);
      onEvent?.(event);
    },
  });
  const unwatch = watchProcess(engine);
  if (interrupted) engine.stop();
  const wantsPanel = process.stderr.isTTY && process.env.TERM !== "dumb" && !flags.quiet && !flags.json;
  const hidePanel = wantsPanel ? showPanel(() => engine.stats(), engine.mode !== "recorded") : undefined;
  try {
    await engine.finished;
  } finally {
    hidePanel?.();
    unwatch();
    printSummary(workflow.name, engine.stats(), flags);
  }
}
