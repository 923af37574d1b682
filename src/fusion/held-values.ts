import { FaultError } from "../core/errors.ts";
import type { Header } from "../core/stream.ts";

export interface HeldValue {
  readonly value: unknown;
  readonly header: Header;
}

/**
 * What `combine`, `latest` and `feedback` hold, for a fusion after an edit or a restart. Unlike a snapshot it has no
 * progress, so it suits other inputs and another clock. Plain data, which is stored.
 */
export interface HeldValues {
  readonly version: 1;
  /** By input name, oldest first. */
  readonly inputs: readonly (readonly [name: string, values: readonly HeldValue[]])[];
  /** The keys that `combine` has seen, which need not have values of their own. */
  readonly keys?: readonly string[];
}

export function checkHeldValues(saved: unknown): asserts saved is HeldValues {
  const { version, inputs } = (saved ?? {}) as Partial<HeldValues>;
  if (version !== 1 || !Array.isArray(inputs))
    throw new FaultError("bad-snapshot", "These are not a fusion's held values of version 1.");
}
