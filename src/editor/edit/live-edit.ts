import { createHash } from "node:crypto";
import { ownMember } from "../../core/value-path.ts";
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
  return createHash("sha256").update(JSON.stringify(rest)).digest("hex");
}

/** The running workflow's definition, with the goal, pins and adjustable parameters of a draft. */
export function withLiveEdits(running: Workflow, draft: unknown): unknown {
  const nodes = membersOf(ownMember(running.definition, "nodes"));
  for (const { name, use, operator } of running.nodes) {
    const edited = ownMember(ownMember(draft, "nodes"), name);
    if (edited === undefined || ownMember(edited, "use") !== use) continue;
    const params = membersOf(ownMember(nodes[name], "with"));
    for (const [param, { adjustable }] of Object.entries(operator?.params ?? {})) {
      if (adjustable) params[param] = ownMember(ownMember(edited, "with"), param);
    }
    const given = Object.keys(present(params)).length > 0 ? present(params) : undefined;
    nodes[name] = present({ ...membersOf(nodes[name]), with: given, pin: ownMember(edited, "pin") });
  }
  return present({ ...membersOf(running.definition), goal: ownMember(draft, "goal"), nodes });
}
