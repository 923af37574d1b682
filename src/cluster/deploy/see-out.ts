import { sleep, within } from "../../core/clock.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import type { ClusterRun } from "../run/cluster-run.ts";

/** Signals that are sent together reach their processes within this, and the news of them the other peers. */
const TOGETHER = 500 * MILLISECOND;
const LOOK_EVERY = 20 * MILLISECOND;
const LONGEST_END = 5 * SECOND;

/**
 * For a peer that is about to leave: goes on working for another peer's run if that is ending too, as when one
 * signal stops both. The end of the input cannot pass a node that has no peer, so the run would fail.
 */
export async function seeOut({ run, clock, origin }: ClusterRun): Promise<void> {
  if (origin === undefined || run.tasks.nodes.size === 0) return;
  const deadline = clock.now() + TOGETHER;
  while (run.phase === "running" && !run.state.get("ending")) {
    if (clock.now() >= deadline) return;
    await sleep(clock, LOOK_EVERY);
  }
  await within(clock, LONGEST_END, Promise.allSettled([run.finished]));
}
