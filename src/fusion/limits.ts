import { MILLISECOND, type Micros, SECOND } from "../core/time.ts";

export const DEFAULT_WAIT: Micros = 10 * SECOND;
export const DEFAULT_OPTIONAL_WAIT: Micros = 250 * MILLISECOND;
/** How long `combine` holds a live object for an input whose progress is behind. */
export const COMBINE_WAIT: Micros = SECOND;

/** What one live input may hold. */
export const MOST_HELD_OBJECTS = 65_536;
export const MOST_HELD_BYTES = 512 * 2 ** 20;

/** Live objects stay this much longer than progress demands, so that a late lead object still finds them. */
export const KEPT_FOR_LATE_LEADS: Micros = SECOND;

/** How long the other inputs have to follow one whose clock jumped back, if `wait` is no shorter. */
export const TIME_TO_FOLLOW_A_JUMP: Micros = SECOND;

export const LIVE_LOOK_AHEAD_WINDOWS = 4;
/** The longest chain of lead objects, each outbid by the next, that `unique` follows. */
export const LONGEST_CHAIN = 100_000;
