import { MistakeError } from "../core/errors.ts";
import { ownMember } from "../core/value-path.ts";
import type { Workflow as Graph } from "./graph.ts";

/** A checked workflow, from `loadWorkflow` or `buildWorkflow`. Whatever else it holds is Tutti's own. */
export interface Workflow {
  readonly name: string;
  /** Each comes after those that it reads from, feedback aside. */
  readonly nodes: readonly { readonly name: string }[];
}

export function isChecked(workflow: unknown): workflow is Graph {
  return Array.isArray(ownMember(workflow, "nodes")) && ownMember(workflow, "definition") !== undefined;
}

/** Refuses what is easily given by mistake: a definition, a path, or a promise that was not awaited. */
export function graphOf(workflow: Workflow): Graph {
  if (isChecked(workflow)) return workflow;
  throw new MistakeError({
    message: "This is not a checked workflow.",
    hint: 'Give it what "await loadWorkflow(path)" or "await buildWorkflow(definition)" returns.',
  });
}
