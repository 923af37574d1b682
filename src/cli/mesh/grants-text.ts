import type { NodeGrants } from "../../platform/mesh/needed-grants.ts";
import { formatTable } from "../output.ts";

/** So that the flags can be pasted into a shell. */
function quoted(grant: string): string {
  return /^[\w:./@+=,-]+$/.test(grant) ? grant : `'${grant.replaceAll("'", "'\\''")}'`;
}

function flagsOf(allow: readonly string[]): string {
  return [...new Set(allow)].map((grant) => `--allow ${quoted(grant)}`).join(" ");
}

export function formatGrants(needs: readonly NodeGrants[]): string {
  if (needs.length === 0) return "It needs no grants.";
  const rows = needs.map(({ node, where, allow }) => [
    node,
    [where ?? "any"].flat().join(","),
    flagsOf(allow),
  ]);
  const remarks = needs.flatMap(({ node, packages, unset }) => [
    ...(packages.length > 0 ? [`${node}: its peer must have installed ${packages.join(", ")}.`] : []),
    ...(unset.length > 0 ? [`${node}: it may need more. Set ${unset.join(", ")} here to see what.`] : []),
  ]);
  const all = `A peer that runs it all: ${flagsOf(needs.flatMap(({ allow }) => allow))}`;
  return [formatTable([["node", "peer", "grants"], ...rows]), "", ...remarks, all].join("\n");
}
