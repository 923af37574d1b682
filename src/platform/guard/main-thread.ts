// Watches the operators that run on the main thread. Only the command takes over `process.exit` and Ctrl-C for
// that, by `guardProcess`: in a program, those are the program's own.
import { closeSync } from "node:fs";
import { Worker } from "node:worker_threads";
import { describeThrow, type ExitCalled } from "../../engine/task/node-error.ts";
import { exitProcess, trapExit } from "./exit.ts";
import { type Fault, type GuardedNode, tickWhile } from "./health.ts";
import { MARK, QUIT_HOOK, type WatchdogData, type WatchedNode } from "./watchdog-protocol.ts";

interface Resident {
  readonly node: GuardedNode;
  readonly isLive: boolean;
  onFault(fault: Fault): void;
}

interface ProcessGuard {
  /** Whether the watchdog's warnings are to be JSON lines. */
  readonly json: boolean;
  /** Other commands have no handler for Ctrl-C, and so end at it whatever a module does. */
  readonly runsWorkflows: boolean;
  warn(message: string): void;
}

/** What the watchdog reads while this thread is kept busy. */
export const marks = new Int32Array(new SharedArrayBuffer(4 * Object.keys(MARK).length));

const residents = new Map<number, Resident>();
const lastWords = new Set<() => void>();
let lastId = 0;
let guard: ProcessGuard | undefined;
let watchdog: Worker | undefined;
let exits = 0;

/** How often operators have tried to end the process. */
export function refusedExits(): number {
  return exits;
}

/** Has `say` called if the watchdog ends the process, until the function that it returns is called. */
export function beforeForcedExit(say: () => void): () => void {
  lastWords.add(say);
  return () => lastWords.delete(say);
}

/** Starts the watchdog, so that it is listening by the time that a module has been loaded and is first called. */
export function expectModules(): void {
  if (guard?.runsWorkflows) watchdog ??= startWatchdog(guard);
}

/** Gives the number that stands in `marks` while the node's operator runs. */
export function admit(resident: Resident): number {
  const id = ++lastId;
  residents.set(id, resident);
  expectModules();
  watchdog?.postMessage({ id, name: resident.node.name, isLive: resident.isLive } satisfies WatchedNode);
  return id;
}

export function dismiss(id: number): void {
  residents.delete(id);
}

export function guardProcess(options: ProcessGuard): void {
  guard = options;
  trapExit(charge);
}

function ignore(): void {}

/** Outside a call, the stack tells the module. Of several nodes that use it, the last one called is blamed. */
function charge(called: ExitCalled): void {
  const latest = residents.get(marks[MARK.last] as number);
  const isOnStack = (resident: Resident | undefined): boolean =>
    resident?.node.modulePath !== undefined && String(called.stack).includes(resident.node.modulePath);
  const culprit =
    residents.get(marks[MARK.current] as number) ?? [latest, ...residents.values()].find(isOnStack);
  // While modules are loading, the throw itself is the report.
  if (!culprit && residents.size === 0) return;
  exits++;
  called.isReported = true;
  // The throw must not end the process either, though nothing else may be listening yet.
  for (const event of ["uncaughtException", "unhandledRejection"]) {
    process.off(event, ignore).on(event, ignore);
    setImmediate(() => process.off(event, ignore));
  }
  if (culprit)
    culprit.onFault({ kind: "exit", message: `${describeThrow(called, culprit.node.modulePath)}.` });
  else guard?.warn(`process.exit was refused, ${called.stack?.split("\n")[1]?.trim()}`);
}

function startWatchdog({ json }: ProcessGuard): Worker {
  // Node would take the signal back from the watchdog each time that the first listener is added.
  const interrupt = (): void => void (process.listenerCount("SIGINT") === 1 && exitProcess(130));
  process.prependListener("SIGINT", interrupt);
  Object.defineProperty(globalThis, Symbol.for(QUIT_HOOK), { value: quit });
  const workerData: WatchdogData = { marks, json };
  const worker = new Worker(new URL("./watchdog.js", import.meta.url), { workerData, execArgv: [] });
  worker.on("message", () => {
    Atomics.add(marks, MARK.presses, 1);
    process.emit("SIGINT", "SIGINT");
  });
  worker.on("error", (error) => guard?.warn(`The watchdog has ended: ${error.message}`));
  worker.unref();
  tickWhile(() => {
    Atomics.add(marks, MARK.beats, 1);
    return true;
  });
  return worker;
}

/** The watchdog has this called on top of whatever keeps the thread. */
function quit(): void {
  try {
    for (const say of lastWords) say();
  } finally {
    // Node would add a line about waiting for a debugger, which is how the watchdog got here.
    process.once("exit", () => closeSync(2));
    exitProcess(1);
  }
}
