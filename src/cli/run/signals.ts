import { FaultError, messageOf } from "../../core/errors.ts";
import type { RunStats } from "../../engine/observe/stats.ts";
import { ExitCalled } from "../../engine/task/node-error.ts";
import { exitProcess } from "../../platform/guard/exit.ts";
import { SAME_PRESS_MS } from "../../platform/guard/watchdog-protocol.ts";
import { sayNote, sayWarning } from "../output.ts";

export const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** A drain that is over sooner than this needs no explaining. */
const SLOW_DRAIN_MS = 500;

interface Stoppable {
  stop(): unknown;
  abort(error?: Error): unknown;
  stats(): RunStats;
}

/** An operator's `process.exit` throws, after its node has been set aside for it. */
export function isReportedExit(cause: unknown): boolean {
  return cause instanceof ExitCalled && cause.isReported;
}

function waitingNodes({ nodes }: RunStats): string {
  const waiting = Object.entries(nodes).filter(([, { queued }]) => queued > 0);
  return waiting.map(([name, { queued }]) => `${queued} in ${name}`).join(", ");
}

/** Ties a run to the process: Ctrl-C drains it, a second ends it, and a third ends the process. */
export function watchProcess(run: Stoppable): () => void {
  let presses = 0;
  let pressedAt = -Infinity;
  let reminder: NodeJS.Timeout | undefined;
  const interrupt = (): void => {
    if (performance.now() - pressedAt < SAME_PRESS_MS) return;
    pressedAt = performance.now();
    if (++presses === 3) exitProcess(1);
    if (presses === 2) {
      run.abort(new FaultError("interrupted", "Interrupted before all was delivered."));
      return;
    }
    run.stop();
    const remind = (): void =>
      sayNote(`Finishing (${waitingNodes(run.stats()) || "closing"}). Press Ctrl-C to quit now.`);
    reminder = setTimeout(remind, SLOW_DRAIN_MS).unref();
  };
  const handlers: Record<string, (cause: unknown) => void> = {
    ...Object.fromEntries(STOP_SIGNALS.map((signal) => [signal, interrupt])),
    // A stray callback in a user's operator belongs to no object, and should not stop the show.
    unhandledRejection: (cause) =>
      isReportedExit(cause) || sayWarning(`a promise that nothing awaits was rejected: ${messageOf(cause)}`),
    uncaughtException: (cause) =>
      isReportedExit(cause) ||
      run.abort(
        new FaultError(
          "uncaught",
          `An error outside any call: ${(cause as Error)?.stack ?? messageOf(cause)}`,
        ),
      ),
    // Nothing is left that could wake the process.
    beforeExit: () => {
      const waiting = waitingNodes(run.stats());
      if (presses++ === 0) run.stop();
      else run.abort(new FaultError("stuck", `An operator's promise will never settle (${waiting}).`));
      setImmediate(() => {});
    },
  };
  for (const [event, handler] of Object.entries(handlers)) process.on(event, handler);
  return () => {
    clearTimeout(reminder);
    for (const [event, handler] of Object.entries(handlers)) process.off(event, handler);
  };
}
