import { isDeepStrictEqual } from "node:util";
import { ownMember } from "../../core/value-path.ts";
import { sha256 } from "../../platform/sha256.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { present } from "../../workflow/read.ts";
import { BINDINGS_KEY } from "../../workflow/sub-workflows/bindings.ts";
import { entriesOf } from "./needs.ts";

function membersOf(map: unknown): Record<string, unknown> {
  return Object.fromEntries(entriesOf(map));
}

/** Ignores the layout, the order of a node's keys and parameters, and whether an empty `with` is written. */
export function digestOf(definition: unknown): string {
  const sorted = (map: unknown): unknown[] =>
    entriesOf(present(membersOf(map))).sort(([a], [b]) => (a < b ? -1 : 1));
  const nodes = entriesOf(ownMember(definition, "nodes")).map(([name, node]) => [
    name,
    sorted({ ...membersOf(node), ui: undefined, with: sorted(ownMember(node, "with")) }),
  ]);
  const rest = sorted({ ...membersOf(definition), ui: undefined, [BINDINGS_KEY]: undefined, nodes });
  return sha256(JSON.stringify(rest));
}

/**
 * The running workflow's definition, with what an edit has changed of the goal, pins and adjustable parameters.
 * What the edit leaves alone stays as it runs, even if a `control` node has set it otherwise.
 */
export function withLiveEdits(running: Workflow, before: unknown, after: unknown): unknown {
  const valueAt = (...path: string[]): unknown => {
    const [was, is, runs] = [before, after, running.definition].map((each) => path.reduce(ownMember, each));
    return isDeepStrictEqual(was, is) ? runs : is;
  };
  const nodes = membersOf(ownMember(running.definition, "nodes"));
  for (const { name, use, operator } of running.nodes) {
    const edited = ownMember(ownMember(after, "nodes"), name);
    if (edited === undefined || ownMember(edited, "use") !== use) continue;
    const params = membersOf(ownMember(nodes[name], "with"));
    for (const [param, { adjustable }] of Object.entries(operator?.params ?? {})) {
      if (adjustable) params[param] = valueAt("nodes", name, "with", param);
    }
    const given = Object.keys(present(params)).length > 0 ? present(params) : undefined;
    nodes[name] = present({ ...membersOf(nodes[name]), with: given, pin: valueAt("nodes", name, "pin") });
  }
  return present({ ...membersOf(running.definition), goal: valueAt("goal"), nodes });
}
