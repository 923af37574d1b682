import type { RunHandle } from "../../engine/run/run-handle.ts";
import { loadWorkflow } from "../../platform/load-workflow.ts";
import type { Member } from "../../platform/mesh/member.ts";
import type { StartOptions } from "../../platform/run.ts";
import { startRun } from "../../platform/run.ts";
import type { Workflow } from "../../workflow/graph.ts";

import type { MeshFlags } from "../mesh/options.ts";
import { meshOptionsOf, wantsMesh } from "../mesh/options.ts";
import type { RunFlags } from "./options.ts";
import { STOP_SIGNALS } from "./signals.ts";

/** Where a command's workflow runs: on this machine alone, or as a peer of a mesh. */
export interface Venue {
  /** Present in a mesh. */
  readonly member?: Member;
  start(workflow: Workflow, options: StartOptions): Promise<RunHandle>;
}

export const ALONE: Venue = { start: startRun };

export async function loadToRun(
  flow: string,
  flags: RunFlags & MeshFlags,
  checkFiles = true,
): Promise<Workflow> {
  const options = { set: flags.set, checkFiles };
  if (!wantsMesh(flags)) return loadWorkflow(flow, options);
  return (await import("../../platform/mesh/modules.ts")).loadForMesh(flow, options, false);
}

/** Joins the mesh that the flags name, if any, for as long as `work` takes. */
export async function inVenue(flags: MeshFlags, work: (venue: Venue) => Promise<void>): Promise<void> {
  if (!wantsMesh(flags)) return work(ALONE);
  const [{ Member }, { sayReady }] = await Promise.all([
    import("../../platform/mesh/member.ts"),
    import("../mesh/serve.ts"),
  ]);
  const member = await Member.join(meshOptionsOf(flags));
  let isReady = false;
  const start: Venue["start"] = async (workflow, options) => {
    const run = await member.start(workflow, options);
    // Later, so that a script which waits for this line finds Ctrl-C handled.
    if (!isReady) setImmediate(() => sayReady(member, flags));
    isReady = true;
    return run;
  };
  try {
    await work({ member, start });
  } finally {
    // The run has ended well, so a signal that comes while this peer hands over must not fail the command.
    const ignore = (): void => {};
    for (const signal of STOP_SIGNALS) process.once(signal, ignore);
    await member.leave();
  }
}
