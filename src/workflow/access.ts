import type { Diagnostic } from "../core/errors.ts";
import { askOperator } from "./behaviors.ts";
import type { WorkflowNode } from "./graph.ts";
import type { DraftNode } from "./node.ts";
import type { Place } from "./place.ts";

/** Says what is wrong, if anything, with a node's use of a grant such as `read:/data/a.csv`. */
export type AccessCheck = (grant: string, node: WorkflowNode) => Diagnostic | undefined;

interface Access {
  readonly grant: string;
  readonly node: WorkflowNode;
  /** The parameter that names the thing, where one does. */
  readonly place: Place;
}

function accessesOf({ node, place, understood }: DraftNode): Access[] {
  if (!understood || !node.operator?.access) return [];
  const accesses = new Map<string, Access>();
  for (const { params } of node.behaviors) {
    for (const grant of askOperator(place, "access", () => node.operator?.access?.(params).map(String)) ??
      []) {
      const param = Object.keys(params).find((name) => params[name] === grant.slice(grant.indexOf(":") + 1));
      accesses.set(grant, { grant, node, place: param ? place.at("with").at(param) : place.at("use") });
    }
  }
  return [...accesses.values()];
}

/** Reports a file that one node would overwrite while another uses it, and whatever `check` finds. */
export function checkAccess(drafts: readonly DraftNode[], check: AccessCheck | undefined): void {
  const accesses = drafts.flatMap(accessesOf);
  // Nodes with different tags may be on different machines.
  const firstUsers = new Map(
    accesses.toReversed().map(({ grant, node }) => [`${node.where} ${grant}`, node]),
  );
  for (const { grant, node, place } of accesses) {
    const mistake = check?.(grant, node);
    if (mistake) place.report(mistake.message, mistake.hint);
    if (!grant.startsWith("write:") || grant.startsWith("write:/dev/")) continue;
    const reader = firstUsers.get(`${node.where} ${grant.replace("write:", "read:")}`) ?? node;
    const writer = firstUsers.get(`${node.where} ${grant}`) ?? node;
    if (reader !== node)
      place.report(`This would overwrite the file that "${reader.name}" reads.`, "Write to another file.");
    else if (writer !== node) {
      place.report(
        `"${writer.name}" writes this file too.`,
        'Write to another file, or list both inputs in one node\'s "from".',
      );
    }
  }
}
