import { syncBuiltinESMExports } from "node:module";
import { ExitCalled } from "../../engine/task/node-error.ts";

/** Ends the process. Tutti's own code must use this, since `process.exit` is taken for an operator's. */
export const exitProcess: typeof process.exit = process.exit.bind(process);

/** Replaces this thread's `process.exit` with one that tells `onCalled`, and throws. */
export function trapExit(onCalled: (called: ExitCalled) => void): void {
  process.exit = function trapped(code): never {
    const called = new ExitCalled(code);
    const { stackTraceLimit } = Error;
    // The operator's own frame may lie below many of a package's.
    Error.stackTraceLimit = 100;
    Error.captureStackTrace(called, trapped);
    Error.stackTraceLimit = stackTraceLimit;
    onCalled(called);
    throw called;
  };
  syncBuiltinESMExports();
}
