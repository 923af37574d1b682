import { existsSync } from "node:fs";
import { format, parse } from "node:path";
import type { RunEvent } from "../../engine/observe/events.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { AppliedProfile } from "./applied-profile.ts";

/** `stage.yaml` has its profile beside it, in `stage.profile.json`. */
export function profileFileOf(flow: string): string {
  const { dir, name } = parse(flow);
  return format({ dir, name, ext: ".profile.json" });
}

/** This machine's profile for a workflow that came from a file, if it has a sound one. */
export async function findProfile(
  workflow: Workflow,
  report: (event: RunEvent) => void,
): Promise<AppliedProfile | undefined> {
  const flow = workflow.nodes.find(({ location }) => location)?.location?.file;
  if (flow === undefined || !existsSync(profileFileOf(flow))) return undefined;
  const { openProfile } = await import("./applied-profile.ts");
  return openProfile(profileFileOf(flow), workflow, report);
}
