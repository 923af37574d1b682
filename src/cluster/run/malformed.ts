// Apart from messages.ts, whose schemas a run on one machine must not load.

/** A message that has the right shape, and yet cannot be meant. */
export class MalformedMessage extends Error {}

export function expectWellFormed(condition: unknown, what: string): asserts condition {
  if (!condition) throw new MalformedMessage(what);
}
