import { allocateBytes, allocateShared, LEAST_SHARED_BYTES } from "../../core/frames.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Request } from "./protocol.ts";

/**
 * The garbage collector does not count shared memory, and would let gigabytes of dead frames pile up. An ordinary
 * buffer of the same size is counted. One that is not zeroed is never touched, and so costs no memory and little time.
 */
function countSharedBytes(length: number): void {
  Buffer.allocUnsafeSlow(length);
}

export function shareFramesBetweenThreads(): void {
  allocateShared(countSharedBytes);
}

function bytesOfFrame(value: unknown): Uint8Array | undefined {
  const data = isRecord(value) && "width" in value ? value.data : undefined;
  return data?.constructor === Uint8Array || Buffer.isBuffer(data) ? (data as Uint8Array) : undefined;
}

/** Moves a frame that is not yet in shared memory there: one copy, where a message would take two. */
export function shareFrame(value: unknown): unknown {
  const bytes = bytesOfFrame(value);
  if (!bytes || bytes.length < LEAST_SHARED_BYTES || bytes.buffer instanceof SharedArrayBuffer) return value;
  const data = allocateBytes(bytes.length);
  data.set(bytes);
  return { ...(value as object), data };
}

/** Tells this thread's garbage collector of the shared frames within a value that came from another. */
export function countFrames(value: unknown): void {
  for (const part of partsOf(value)) {
    const bytes = bytesOfFrame(part);
    if (bytes?.buffer instanceof SharedArrayBuffer) countSharedBytes(bytes.length);
  }
}

const MOST_VISITS = 200;

/** A `Buffer` would cross threads as a bare `Uint8Array`. Those that a short search finds are sent in a list too. */
export function buffersIn(message: unknown): Uint8Array[] | undefined {
  const values =
    ownMember(message, "type") === "pushes"
      ? (message as Request & { type: "pushes" }).batch.values
      : [message];
  const found: Uint8Array[] = [];
  for (const value of values) for (const part of partsOf(value)) if (Buffer.isBuffer(part)) found.push(part);
  return found.length > 0 ? found : undefined;
}

/** The objects within a value that a short search finds, itself among them. */
function partsOf(value: unknown): object[] {
  const parts = typeof value === "object" && value !== null ? [value] : [];
  for (const part of parts) {
    if (ArrayBuffer.isView(part)) continue;
    for (const member of Array.isArray(part) ? part.slice(0, MOST_VISITS) : Object.values(part)) {
      if (typeof member === "object" && member !== null && parts.length < MOST_VISITS) parts.push(member);
    }
  }
  return parts;
}

export function restoreBuffers(buffers: readonly Uint8Array[] | undefined): void {
  for (const bytes of buffers ?? []) Object.setPrototypeOf(bytes, Buffer.prototype);
}
