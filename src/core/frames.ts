/** Below this, copying between threads costs less than sharing. */
export const LEAST_SHARED_BYTES = 16_384;

let countSharedBytes: ((length: number) => void) | undefined;

/** From now on, large allocations can be read by worker threads without a copy. `count` is told of each. */
export function allocateShared(count: (length: number) => void): void {
  countSharedBytes = count;
}

/** Zeroed bytes for a frame. They are never reused, so an operator may keep a frame for as long as it likes. */
export function allocateBytes(length: number): Uint8Array {
  if (!countSharedBytes || length < LEAST_SHARED_BYTES) return new Uint8Array(length);
  countSharedBytes(length);
  return new Uint8Array(new SharedArrayBuffer(length));
}
