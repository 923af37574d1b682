import type { Micros } from "../core/time.ts";
import type { VirtualClock } from "../core/virtual-clock.ts";

/** Steps until `done`, or the true time `limit`, and says whether it was done. Promises settle on the way. */
export async function runUntil(clock: VirtualClock, done: () => boolean, limit: Micros): Promise<boolean> {
  while (!done()) {
    if (!clock.step(limit)) return false;
    await undefined;
  }
  return true;
}
