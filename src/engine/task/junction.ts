import type { Rules } from "../../core/behavior.ts";
import type { Inlet } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";

/** Where a node's several inputs become one stream. */
export interface Junction {
  readonly inlets: readonly Inlet[];
  readonly received: number;
  readonly held: number;
  /** The behavior's rules apply here, where the inputs' qualities are still apart. */
  setRules(rules: Rules): void;
  neededProgress(): Micros;
  snapshot(): unknown;
  restore(snapshot: unknown): void;
  /** Settles what it holds as if its inputs had ended, but lets the stream go on under another junction. */
  retire(): void;
  close(): void;
}
