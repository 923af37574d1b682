import type { Conductor } from "../../engine/conductor.ts";
import type { RunStats } from "../../engine/engine.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { findProfile } from "../../platform/profile/find-profile.ts";
import { type StartOptions, startConductor } from "../../platform/run.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { printEvent } from "../events.ts";
import type { RunFlags } from "./options.ts";
import { showPanel, wantsPanel } from "./panel.ts";
import { STOP_SIGNALS, watchProcess } from "./signals.ts";
import { checkStatsFile, printSummary } from "./summary.ts";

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

/** Leaves out the nodes that `record` and `replay` add, whose names are in brackets. */
function usersPartOf(stats: RunStats): RunStats {
  const nodes = Object.entries(stats.nodes).filter(([name]) => !name.startsWith("("));
  return { ...stats, nodes: Object.fromEntries(nodes) };
}

/** Runs a workflow to its end, with its messages, panel and summary on standard error. */
export async function runInTerminal(
  workflow: Workflow,
  flags: RunFlags,
  hooks: RunHooks = {},
): Promise<void> {
  checkStatsFile(flags, workflow);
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
    ? showPanel(() => usersPartOf(engine.stats()), engine.mode !== "recorded")
    : undefined;
  try {
    await conductor.finished();
  } finally {
    hidePanel?.();
    unwatch();
    printSummary(workflow.name, usersPartOf(engine.stats()), flags);
  }
}
