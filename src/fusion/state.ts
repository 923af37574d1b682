import type { Micros } from "../core/time.ts";
import type { LiveSchedule } from "./live.ts";
import type { Matcher } from "./matcher.ts";
import type { FusionCounts } from "./output.ts";
import type { Side } from "./side.ts";
import type { Timeline } from "./timeline.ts";

/** All that a fusion remembers. */
export interface FusionState {
  readonly sides: readonly Side[];
  readonly counts: FusionCounts;
  readonly matcher: Matcher;
  /** The lead objects that are not settled. */
  readonly waiting: Timeline;
  readonly live: LiveSchedule | undefined;
  /** Each warning is given once. */
  readonly warned: Set<string>;
  /** The progress last sent out, and Infinity after the end. */
  announced: Micros;
}
