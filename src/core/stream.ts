import type { Micros } from "./time.ts";

/** The port that a node's bare name refers to. */
export const MAIN_PORT = "out";
export const UNMATCHED_PORT = "unmatched";

/** What the behaviors that an object went through make of it, by the cost model. Shared between objects. */
export interface Quality {
  readonly precision: number;
  readonly size: number;
  readonly delayMs: number;
  readonly resource: number;
  /** On a fused object, the precision of each member by input name. */
  readonly memberPrecision?: Readonly<Record<string, number>>;
}

/** A traced object's passage through one node. */
export interface Stamp {
  readonly node: string;
  /** The id and time that the object had there. */
  readonly id: number;
  readonly time: Micros;
  /** When it left the node, on the run's clock. */
  readonly leftAt: Micros;
}

/** Travels beside a value. It is never changed, so a node with nothing to add passes on the same one. */
export interface Header {
  /** Unique on its edge, and derived from the object's cause, so that a second run of a node repeats it. */
  readonly id: number;
  readonly time: Micros;
  readonly key: string | undefined;
  /** The sensor that it came from. */
  readonly source: string;
  /** When it entered the workflow, on the run's clock. */
  readonly enteredAt: Micros;
  readonly quality: Quality;
  readonly trace: readonly Stamp[] | undefined;
}

/**
 * The receiving end of an edge. Recorded objects come in time order. Live ones may not, and one that
 * missed its deadline may even be earlier than the progress.
 */
export interface Inlet {
  push(value: unknown, header: Header): void;
  /** Progress: nothing earlier than `time` will come. A time that is no advance is ignored. */
  advance(time: Micros): void;
  /** A live sensor's clock has jumped back for good, and progress starts again from `time`. */
  rewind(time: Micros): void;
  /** Nothing more will come. */
  end(): void;
}
