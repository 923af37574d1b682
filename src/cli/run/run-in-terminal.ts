import { accessSync, constants, existsSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { findProfile } from "../../host/profile/find-profile.ts";
import { type StartOptions, startConductor } from "../../host/run.ts";
import type { Conductor } from "../../runtime/conductor.ts";
import type { RunStats } from "../../runtime/engine.ts";
import type { RunEvent } from "../../runtime/events.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { say } from "../output.ts";
import type { RunFlags } from "./options.ts";
import { showPanel } from "./panel.ts";
import { STOP_SIGNALS, watchProcess } from "./signals.ts";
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
    case "reload":
      return event.changed.length > 0 ? `Reloaded: ${event.changed.join(", ")} changed.` : "Reloaded.";
    default:
      return undefined;
  }
}

export function printEvent(event: RunEvent, { quiet, json }: RunFlags): void {
  const text = describeEvent(event);
  if (text && (!quiet || event.type === "warning")) say(json ? JSON.stringify(event) : text);
}

/** Found before the run, so that a long one does not end with nowhere to put its counts. */
export function checkWritable(file: string): void {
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
  if (!flags.stats) return;
  try {
    writeFileSync(flags.stats, `${JSON.stringify({ version: STATS_VERSION, name, ...stats }, null, 2)}\n`);
  } catch (error) {
    throw new FaultError("output-failed", `Writing ${flags.stats} failed: ${messageOf(error)}`);
  }
}

export function wantsPanel({ quiet, json }: RunFlags): boolean {
  return process.stderr.isTTY && process.env.TERM !== "dumb" && !quiet && !json;
}

export interface RunHooks {
  onEvent?(event: RunEvent): void;
  /** Called once the nodes have opened, before the first object. */
  onStart?(conductor: Conductor): void;
}

/** Opening may take long, as when a log waits on standard input, and Ctrl-C must end that too. */
async function startInterruptibly(workflow: Workflow, options: StartOptions): Promise<Conductor> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  try {
    return await startConductor(workflow, { ...options, signal: controller.signal });
  } finally {
    // Later, so that no signal finds the process between two listeners, with none.
    setImmediate(() => {
      for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    });
  }
}

/** Runs a workflow to its end, with its messages, panel and summary on standard error. */
export async function runInTerminal(
  workflow: Workflow,
  flags: RunFlags,
  hooks: RunHooks = {},
): Promise<void> {
  if (flags.stats) checkWritable(flags.stats);
  const onEvent = (event: RunEvent): void => {
    printEvent(event, flags);
    hooks.onEvent?.(event);
  };
  const profile = flags.profile === false ? undefined : await findProfile(workflow, onEvent);
  const conductor = await startInterruptibly(workflow, {
    profiled: profile?.apply,
    pace: flags.pace,
    state: flags.state,
    adapt: flags.adapt,
    onEvent,
  });
  const { engine } = conductor;
  const unwatch = watchProcess(engine);
  hooks.onStart?.(conductor);
  const hidePanel = wantsPanel(flags)
    ? showPanel(() => engine.stats(), engine.mode !== "recorded")
    : undefined;
  try {
    await conductor.finished();
  } finally {
    hidePanel?.();
    unwatch();
    printSummary(workflow.name, engine.stats(), flags);
  }
}
