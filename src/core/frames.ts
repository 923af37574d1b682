/** Below this, copying between threads costs less than sharing. */
export const LEAST_SHARED_BYTES = 16_384;

let sharing = false;

/** From now on, large allocations can be read by worker threads without a copy. */
export function shareFramesBetweenThreads(): void {
  sharing = true;
}

/**
 * The garbage collector does not count shared memory, and would let gigabytes of dead frames pile up. An
 * ordinary buffer of the same size is counted, and takes no memory as long as it is never touched.
 */
export function countSharedBytes(length: number): ArrayBuffer {
  return new ArrayBuffer(length);
}

/** Zeroed bytes for a frame. They are never reused, so an operator may keep a frame for as long as it likes. */
export function allocateBytes(length: number): Uint8Array {
  if (!sharing || length < LEAST_SHARED_BYTES) return new Uint8Array(length);
  countSharedBytes(length);
  return new Uint8Array(new SharedArrayBuffer(length));
}
