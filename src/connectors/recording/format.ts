import type { Micros } from "../../core/time.ts";

export const RECORDING_VERSION = "2";
export const READABLE_VERSIONS: readonly unknown[] = ["1", RECORDING_VERSION];

/** What the header names as the writer. */
export const LIBRARY = "tuttiflow";

/** The name of the MCAP metadata records that hold the `Manifest`. The last one counts. */
export const MANIFEST_RECORD = "tutti";

/** The keys of a channel's metadata. They let a file replay after a tool has dropped its manifest. */
export const CHANNEL_KEYS = { version: "tutti", form: "form" } as const;

/** What a recording says of itself. It holds no parameters, and so no secrets. */
export interface Manifest {
  readonly workflow: string;
  /** Every sensor that was recorded, even one that emitted nothing. */
  readonly sensors: readonly string[];
  /** The behavior that each node ran with. */
  readonly plan: Readonly<Record<string, string>>;
  /** How far time had gone when the run ended, which may be long after the last object. */
  readonly end?: Micros;
}
