import type { RunEvent } from "../../engine/observe/events.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import { beforeForcedExit, refusedExits } from "../../platform/guard/main-thread.ts";
import { findProfile } from "../../platform/profile/find-profile.ts";
import type { StartOptions } from "../../platform/run.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { printEvent } from "../events.ts";
import type { MeshFlags } from "../mesh/options.ts";
import { EXIT } from "../output.ts";
import type { RunFlags } from "./options.ts";
import { showPanel, wantsPanel } from "./panel.ts";
import { STOP_SIGNALS, watchProcess } from "./signals.ts";
import { checkStatsFile, printSummary } from "./summary.ts";
import type { Venue } from "./venue.ts";
import { inVenue } from "./venue.ts";

const OFFERED_AFTER_MS = 1_000;

export interface RunHooks {
  /** Where it runs, if the caller has joined the mesh already. */
  readonly venue?: Venue;
  onEvent?(event: RunEvent): void;
  /** Called once the nodes have opened, before the first object. */
  onStart?(run: RunHandle): void;
}

/** Opening may take long, as when a log waits on standard input, and Ctrl-C must end that too. */
async function startInterruptibly(
  venue: Venue,
  workflow: Workflow,
  options: StartOptions,
): Promise<RunHandle> {
  const controller = new AbortController();
  const interrupt = (): void => controller.abort();
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  try {
    return await venue.start(workflow, { ...options, signal: controller.signal });
  } finally {
    // Later, so that no signal finds the process between two listeners, with none.
    setImmediate(() => {
      for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
    });
  }
}

/** Offers the run to `tutti watch` after a delay, so that a short run does not pay for the socket. */
function offerSoon(run: RunHandle, onEvent: (event: RunEvent) => void): void {
  const offer = async (): Promise<void> =>
    (await import("../watch/offer.ts")).offerToWatchers(run, (message) => onEvent({ type: "note", message }));
  const timer = setTimeout(offer, OFFERED_AFTER_MS).unref();
  const cancel = (): void => clearTimeout(timer);
  run.finished.then(cancel, cancel);
}

/** Runs a workflow to its end, with its messages, panel and summary on standard error. */
export async function runInTerminal(
  workflow: Workflow,
  flags: RunFlags & MeshFlags,
  hooks: RunHooks = {},
): Promise<void> {
  const { venue } = hooks;
  checkStatsFile(flags, workflow);
  if (!venue) return inVenue(flags, (joined) => runInTerminal(workflow, flags, { ...hooks, venue: joined }));
  const onEvent = (event: RunEvent): void => {
    printEvent(event, flags);
    hooks.onEvent?.(event);
  };
  const profile = flags.profile === false ? undefined : await findProfile(workflow, onEvent);
  const run = await startInterruptibly(venue, workflow, {
    profiled: profile?.apply,
    pace: flags.pace,
    state: flags.state,
    adapt: flags.adapt,
    onEvent,
  });

  const unwatch = watchProcess(run);
  hooks.onStart?.(run);
  offerSoon(run, onEvent);
  const hidePanel = wantsPanel(flags) ? showPanel(() => run.stats(), run.mode !== "recorded") : undefined;
  const conclude = (): void => {
    hidePanel?.();
    printSummary(workflow.name, run.stats(), flags);
  };
  const forget = beforeForcedExit(conclude);
  try {
    await run.finished;
  } finally {
    forget();
    unwatch();
    conclude();
  }
  if (refusedExits() > 0) process.exitCode = EXIT.failed;
}
