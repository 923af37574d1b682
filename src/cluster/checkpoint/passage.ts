import { sizeOf } from "../../core/size.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

/** What checkpoints may take of a link, unless a sender is waiting for one. */
const CHECKPOINT_BYTES_A_SECOND = 4 * 2 ** 20;

export function timeToSend(data: unknown, bytesAhead = 0): Micros {
  return ((sizeOf(data) + bytesAhead) / CHECKPOINT_BYTES_A_SECOND) * SECOND;
}

/**
 * Call it as a message is sent. The function that it gives is true while that message may still be in transit, and
 * for `patience` after, so that it is not sent again too soon.
 */
export function passageOf(
  context: RunContext,
  peer: PeerId,
  message: unknown,
  patience: Micros = 0,
): () => boolean {
  const dueAt = context.clock.now() + patience + (message === undefined ? 0 : timeToSend(message));
  const queueing = message === undefined ? 0 : timeToSend(undefined, context.backlog(peer));
  // A quick link has sent what was ahead of it long before the estimate says so.
  return () => context.clock.now() < dueAt + (context.backlog(peer) > 0 ? queueing : 0);
}
