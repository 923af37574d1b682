import type { Cancel } from "../../core/clock.ts";
import type { RunController } from "./run-controller.ts";
import type { Version } from "./version.ts";

/** A peer looks this often within the wait, so that its word comes before another's wait is over. */
const LOOKS_PER_WAIT = 4;

function receivedHere({ tasks }: RunController): number {
  return [...tasks.placed.values()].reduce((sum, { task }) => sum + task.stats().received, 0);
}

/**
 * Calls back when an edit has waited long enough for the tasks to come to rest.
 *
 * Recorded sensors lose nothing by waiting. So an edit that `mayLose` objects begins its wait again whenever a node,
 * on any peer, has taken more of its input.
 */
export function whenOverdue(
  run: RunController,
  version: Version,
  mayLose: boolean,
  callback: () => void,
): Cancel {
  const { clock, state } = run;
  const wait = version.patience ?? run.graph.longestHold;
  if (!mayLose || run.mode === "live" || version.patience !== undefined)
    return clock.at(clock.now() + wait, callback);
  let received = receivedHere(run);
  let heard = state.get("working");
  let looksLeft = LOOKS_PER_WAIT;
  const lookLater = (): Cancel => clock.at(clock.now() + Math.ceil(wait / LOOKS_PER_WAIT), look);
  const look = (): void => {
    const before = received;
    received = receivedHere(run);
    if (received !== before) state.decide("working", true, version.serial);
    looksLeft = state.get("working") === heard ? looksLeft - 1 : LOOKS_PER_WAIT;
    heard = state.get("working");
    if (looksLeft === 0) callback();
    else cancel = lookLater();
  };
  let cancel = lookLater();
  return () => cancel();
}
