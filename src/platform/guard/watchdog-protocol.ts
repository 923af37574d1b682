/** The places in the memory that the main thread shares with the watchdog. */
export const MARK = {
  /** The node whose operator is running, or 0. */
  current: 0,
  /** The node that was called last. */
  last: 1,
  /** Rises with each call, and as the event loop turns. */
  beats: 2,
  /** How many presses of Ctrl-C the main thread has heard. */
  presses: 3,
} as const;

/** The key of the global symbol under which the main thread keeps the function that ends the process. */
export const QUIT_HOOK = "tuttiflow.quit";

/** npm passes a Ctrl-C on to its child, which has had it from the terminal already. */
export const SAME_PRESS_MS = 200;

export interface WatchdogData {
  readonly marks: Int32Array;
  readonly json: boolean;
}

export interface WatchedNode {
  readonly id: number;
  readonly name: string;
  readonly isLive: boolean;
}
