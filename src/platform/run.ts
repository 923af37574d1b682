import type { Clock } from "../core/clock.ts";
import { MistakeError } from "../core/errors.ts";
import type { Eventually } from "../core/eventually.ts";
import { Adapter } from "../engine/adapt/adapter.ts";
import type { RunEvent } from "../engine/observe/events.ts";
import { reportWarnings } from "../engine/observe/events.ts";
import { modeOf } from "../engine/run/node-kinds.ts";
import type { Run } from "../engine/run/run.ts";
import { RunController } from "../engine/run/run-controller.ts";
import { RunHandle } from "../engine/run/run-handle.ts";
import type { Version } from "../engine/run/version.ts";
import { firstPlanOf, refuseUnrunnable } from "../engine/run/version.ts";
import { planWorkflow } from "../planner/plan.ts";
import type { Workflow } from "../workflow/graph.ts";
import { realClock } from "./real-clock.ts";
import { THREADS } from "./worker/threads.ts";

export interface RunOptions {
  /** Plays recorded input by the clock, this many times faster than real time. */
  readonly pace?: number;
  /** A folder in which state is kept over a restart. */
  readonly state?: string;
  /** False keeps one plan, where a live or paced run with a goal would adapt it to the costs that it measures. */
  readonly adapt?: boolean;
  /** Gets notes, warnings and the rest. Without it, warnings go to standard error. */
  onEvent?(event: RunEvent): void;
}

export function warnOnStandardError(event: RunEvent): void {
  if (event.type === "warning") console.warn(`${event.node ?? "tutti"}: ${event.message}`);
}

export interface StartOptions extends RunOptions {
  readonly clock?: Clock;
  readonly profiled?: Version["profiled"];
  /** Ends the run if it comes while the nodes are opening. */
  readonly signal?: AbortSignal;
}

export function checkPace(pace: number | undefined): void {
  if (pace !== undefined && !(pace > 0 && Number.isFinite(pace)))
    throw new MistakeError({ message: `The pace must be a number above 0, not ${pace}.` });
}

export async function startUnlessAborted(
  run: RunController,
  signal: AbortSignal | undefined,
  start: () => Eventually,
): Promise<RunHandle> {
  const abort = (): void => void run.abort();
  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();
  try {
    await start();
  } finally {
    signal?.removeEventListener("abort", abort);
  }
  return new RunHandle(run);
}

/** Plans a workflow and opens its nodes, on this machine alone. */
export async function startRun(workflow: Workflow, options: StartOptions): Promise<RunHandle> {
  const {
    pace,
    state,
    adapt = true,
    profiled,
    clock = realClock,
    onEvent: report = warnOnStandardError,
  } = options;
  checkPace(pace);
  refuseUnrunnable(workflow);
  const mode = modeOf(workflow.nodes, pace);
  const plan = planWorkflow(profiled?.(workflow) ?? workflow, { tolerateLoops: true });
  const createAdapter = adapt ? (run: RunController) => new Adapter(run) : undefined;
  const version = { ...firstPlanOf(workflow, plan), serial: 1, workflow, profiled };
  const run = new RunController(version, { clock, mode, pace, threads: THREADS, createAdapter, report });
  reportWarnings(workflow, report);
  run.planning.warnOf(plan);
  if (state !== undefined) await (await import("./state/keep-state.ts")).keepState(run, state);
  return startUnlessAborted(run, options.signal, () => run.start());
}

/** Plans and starts a workflow. To see its first objects, subscribe before awaiting anything else. */
export async function startWorkflow(workflow: Workflow, options: RunOptions = {}): Promise<Run> {
  return (await startRun(workflow, options)).offered();
}
