import { isDeepStrictEqual } from "node:util";
import { ownMember } from "../../core/value-path.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Path } from "../../workflow/place.ts";
import { entriesOf } from "./needs.ts";

/** The parameters that a failure to open a node points to: those that it quotes, of those that the edit changed. */
export function blamedParams(message: string, failed: Workflow, running: Workflow | undefined): Path[] {
  const name = failed.nodes.map((node) => node.name).find((each) => startsClause(message, each));
  if (name === undefined) return [];
  const paramsIn = (workflow: Workflow | undefined): unknown =>
    ["nodes", name, "with"].reduce(ownMember, workflow?.definition);
  const changed = entriesOf(paramsIn(failed)).filter(
    ([param, value]) => !isDeepStrictEqual(value, ownMember(paramsIn(running), param)),
  );
  const quoted = changed.filter(([, value]) => String(value).length > 1 && message.includes(String(value)));
  return (quoted.length > 0 || !running ? quoted : changed).map(([param]) => ["nodes", name, "with", param]);
}

function startsClause(message: string, node: string): boolean {
  return message.startsWith(`${node}: `) || message.includes(`: ${node}: `);
}
