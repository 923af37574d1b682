import { syncBuiltinESMExports } from "node:module";
import { ExitCalled } from "../../engine/task/node-error.ts";

/** Replaces this thread's `process.exit` with one that throws, unless `refuses` says false. */
export function trapExit(refuses: (called: ExitCalled) => boolean): void {
  const exit = process.exit.bind(process);
  process.exit = function trapped(code): never {
    const called = new ExitCalled(code);
    const { stackTraceLimit } = Error;
    // The operator's own frame may lie below many of a package's.
    Error.stackTraceLimit = 100;
    Error.captureStackTrace(called, trapped);
    Error.stackTraceLimit = stackTraceLimit;
    if (refuses(called)) throw called;
    return code === undefined ? exit() : exit(code);
  };
  syncBuiltinESMExports();
}
