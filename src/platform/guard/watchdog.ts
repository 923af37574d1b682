// The program of the thread that watches the command's main thread. It names an operator that keeps that thread,
// and hears Ctrl-C in its place. It never returns to its event loop: a worker can catch a signal only within `vm`.
import { writeSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import { MARK, QUIT_HOOK, SAME_PRESS_MS, type WatchdogData, type WatchedNode } from "./watchdog-protocol.ts";

const TICK_MS = 250;
const STUCK_AFTER_MS = 6_000;
/** A live run that has stood still for this long is better ended, so that whatever started it can do so again. */
const LONGEST_STANDSTILL_MS = 60_000;
const REMINDER_AFTER_MS = 500;
const QUIT_AFTER_MS = 3_000;
const KILL_AFTER_MS = 2_000;
/** A signal that finds no script listening kills the process, so outer ones catch those that follow at once. */
const LISTENERS = 4;

const { marks, json } = workerData as WatchdogData;
const parent = parentPort as MessagePort;
const nodes = new Map<number, WatchedNode>();
const neverChanged = new Int32Array(new SharedArrayBuffer(4));
const script = new Script("resume()");
let beats = -1;
let stillMs = 0;
let presses = 0;
let pressedAt = -Infinity;
let unheardMs = 0;

function sleep(ms: number): void {
  Atomics.wait(neverChanged, 0, 0, ms);
}

function suspect(): WatchedNode | undefined {
  for (let got = receiveMessageOnPort(parent); got; got = receiveMessageOnPort(parent))
    nodes.set(got.message.id, got.message);
  return nodes.get(Atomics.load(marks, MARK.current) || Atomics.load(marks, MARK.last));
}

function warn(outcome: string): void {
  const node = suspect()?.name;
  const cause =
    node !== undefined && Atomics.load(marks, MARK.current) !== 0
      ? "It keeps the main thread, and no other node can run."
      : `The main thread is kept busy outside any call${node === undefined ? "" : ", and this node was called last"}.`;
  const message = `${cause} ${outcome}`;
  const text = ["warning", node, message].filter(Boolean).join(": ");
  try {
    writeSync(2, `${json ? JSON.stringify({ type: "warning", node, message }) : text}\n`);
  } catch {
    // Standard error may be closed or full, and the process must end all the same.
  }
}

/** The inspector can call into a loop. Nothing can call into native code, such as `execSync`. */
function quit(outcome: string): void {
  warn(outcome);
  try {
    const { Session } = createRequire(import.meta.url)("node:inspector") as typeof import("node:inspector");
    const session = new Session();
    session.connectToMainThread();
    session.post("Runtime.evaluate", { expression: `globalThis[Symbol.for("${QUIT_HOOK}")]()` });
    session.disconnect();
    sleep(KILL_AFTER_MS);
  } catch {
    // Node can be built without an inspector.
  }
  process.kill(process.pid, "SIGKILL");
}

function tick(): void {
  sleep(TICK_MS);
  const now = Atomics.load(marks, MARK.beats);
  stillMs = now === beats ? stillMs + TICK_MS : 0;
  beats = now;
  unheardMs = Atomics.load(marks, MARK.presses) < presses ? unheardMs + TICK_MS : 0;
  if (unheardMs === REMINDER_AFTER_MS) warn("Press Ctrl-C again to quit now.");
  if (unheardMs >= QUIT_AFTER_MS) quit("Interrupted before all was delivered.");
  if (stillMs === STUCK_AFTER_MS) warn('Give "thread: worker" to an operator that takes this long.');
  if (stillMs >= LONGEST_STANDSTILL_MS && suspect()?.isLive) quit("After a minute of that, the run ends.");
}

function onPress(): void {
  if (performance.now() - pressedAt < SAME_PRESS_MS) return;
  pressedAt = performance.now();
  if (Atomics.load(marks, MARK.presses) < presses) quit("Interrupted before all was delivered.");
  presses++;
  parent.postMessage("SIGINT");
}

function listen(depth: number): never {
  for (;;) {
    Object.assign(globalThis, { resume: depth > 1 ? () => listen(depth - 1) : tickForEver });
    try {
      script.runInThisContext({ breakOnSigint: true });
    } catch (error) {
      if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_INTERRUPTED") throw error;
      onPress();
    }
  }
}

function tickForEver(): never {
  for (;;) tick();
}

listen(LISTENERS);
