// A thread that is ended inside a call to onnxruntime aborts the whole process. So it is ended between two calls.
import { setTimeout as sleep } from "node:timers/promises";
import { getEnvironmentData, setEnvironmentData, Worker, type WorkerOptions } from "node:worker_threads";

const NAME = "tuttiflow native calls";
const [IS_ENDING, UNDER_WAY] = [0, 1];
const LONGEST_WAIT_MS = 30_000;

/** On a worker that is being ended, the call is not made, and the promise never settles. */
export async function uninterrupted<Result>(call: () => Promise<Result>): Promise<Result> {
  const flags = getEnvironmentData(NAME) as Int32Array | undefined;
  if (!flags) return call();
  Atomics.add(flags, UNDER_WAY, 1);
  try {
    if (Atomics.load(flags, IS_ENDING) === 0) return await call();
  } finally {
    Atomics.sub(flags, UNDER_WAY, 1);
  }
  return new Promise(() => {});
}

const watched = new Set<Int32Array>();

/** The milliseconds to pause for, until no call is under way. */
function* pauses(flags: Int32Array): Generator<number> {
  Atomics.store(flags, IS_ENDING, 1);
  for (let waited = 0; waited < LONGEST_WAIT_MS && Atomics.load(flags, UNDER_WAY) > 0; waited += 5) yield 5;
}

function finishAll(): void {
  for (const flags of watched) for (const ms of pauses(flags)) Atomics.wait(flags, IS_ENDING, 1, ms);
}

/** Each worker's output is piped to the process's, and Node would take ten such pipes for a leak. */
function allowListeners(more: number): void {
  for (const stream of [process.stdout, process.stderr])
    if (stream.getMaxListeners() > 0) stream.setMaxListeners(stream.getMaxListeners() + more);
}

/** `terminate` waits for the worker's `uninterrupted` call, and so does the process as it exits. */
export function startWorker(
  program: URL,
  options: WorkerOptions,
): { worker: Worker; terminate(): Promise<void> } {
  const flags = new Int32Array(new SharedArrayBuffer(8));
  const own = getEnvironmentData(NAME);
  setEnvironmentData(NAME, flags);
  let worker: Worker;
  try {
    worker = new Worker(program, options);
  } finally {
    setEnvironmentData(NAME, own);
  }
  watched.add(flags);
  allowListeners(1);
  worker.once("exit", () => {
    watched.delete(flags);
    allowListeners(-1);
  });
  process.off("exit", finishAll).on("exit", finishAll);
  async function terminate(): Promise<void> {
    for (const ms of pauses(flags)) await sleep(ms);
    await worker.terminate();
    watched.delete(flags);
  }
  return { worker, terminate };
}
