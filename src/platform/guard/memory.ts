import { totalmem } from "node:os";
import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

export const MEGABYTE = 2 ** 20;
const USUAL_THREAD_LIMIT = 1_024 * MEGABYTE;
/** What is left after a collection must be this near the limit, or collections would follow one another. */
const NEAR_LIMIT = 0.8;

let collectGarbage: (() => void) | undefined;

export function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

/** This thread's objects and buffers, with their garbage. */
export function usedMemory(): number {
  const { used_heap_size, external_memory } = getHeapStatistics();
  return used_heap_size + external_memory;
}

/** Well short of V8's own limit, at which one large allocation on any thread ends the whole process. */
export function threadMemoryLimit(): number {
  return Math.min(USUAL_THREAD_LIMIT, getHeapStatistics().heap_size_limit / 2, machineMemory() / 4);
}

/** Near where the process would die. */
export function mainMemoryLimit(): number {
  return Math.min(0.7 * getHeapStatistics().heap_size_limit, machineMemory() / 2);
}

/** Whether this thread holds about `limit` bytes that are not garbage. Ask only once `usedMemory` is past it. */
export function keepsMoreThan(limit: number): boolean {
  if (!collectGarbage) {
    setFlagsFromString("--expose-gc");
    collectGarbage = runInNewContext("gc") as () => void;
  }
  // Buffers are freed behind a collection, and counted as gone by the next.
  collectGarbage();
  collectGarbage();
  return usedMemory() > NEAR_LIMIT * limit;
}

export function formatMegabytes(bytes: number): string {
  return `${Math.round(bytes / MEGABYTE)} MB`;
}
