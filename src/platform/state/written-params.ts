import type { Params } from "../../core/params.ts";
import { ownMember } from "../../core/value-path.ts";
import type { Workflow } from "../../workflow/graph.ts";

/**
 * The checked values of the parameters that some parts of a definition write in their `with`, as text for a stored
 * hash. Defaults are left out, since a later release may add some, and so is the folder, since it may be moved.
 */
export function writtenParams({ folder = "" }: Workflow, params: Params, parts: readonly unknown[]): string {
  const names = new Set(parts.flatMap((part) => Object.keys(ownMember(part, "with") ?? {})));
  const entries = [...names]
    .sort()
    .flatMap((name) => (Object.hasOwn(params, name) ? [[name, params[name]]] : []));
  return JSON.stringify(entries).replaceAll(JSON.stringify(folder).slice(1, -1), "");
}
