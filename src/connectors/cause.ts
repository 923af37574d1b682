import { messageOf } from "../core/errors.ts";

/** Why a connection failed, in words. */
export function causeOf(error: unknown): string {
  // A name with several addresses fails with one error for each, and no message of its own.
  return messageOf(error instanceof AggregateError ? error.errors[0] : error).trim();
}
