import type { Header } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import type { InputCounts } from "./side.ts";

export interface FusionOutput {
  /** `members` has each input's header, but none for a `null` or a `between` list. The array is reused. */
  fused(value: Record<string, unknown>, lead: Header, members: readonly (Header | undefined)[]): void;
  unmatched(value: unknown, header: Header): void;
  /** Progress of both ports. */
  advance(time: Micros): void;
  rewind(time: Micros): void;
  end(): void;
  warn(message: string): void;
}

export interface FusionCounts {
  /** In input order. */
  readonly inputs: readonly InputCounts[];
  fused: number;
  unmatched: number;
  /** Lead objects settled before progress allowed: by `wait`, a rewind, or a limit. */
  cutShort: number;
}
