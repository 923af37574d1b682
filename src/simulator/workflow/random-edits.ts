import type { Random } from "../../core/random.ts";
import { pick } from "../../core/random.ts";
import type { Nodes } from "./random-workflow.ts";
import { isStateless } from "./random-workflow.ts";

/** `placed` gives a new node its `where`. */
type Edit = (nodes: Nodes, random: Random, serial: number, placed: () => object) => Nodes;

function changeOne(
  nodes: Nodes,
  random: Random,
  test: (node: Nodes[string], name: string) => boolean,
  change: (node: Nodes[string], name: string) => Nodes,
): Nodes {
  const [name, node] =
    pick(
      random,
      Object.entries(nodes).filter(([name, node]) => test(node, name)),
    ) ?? [];
  return name === undefined ? nodes : { ...nodes, ...change(node as Nodes[string], name) };
}

function withParam(node: Nodes[string], param: string, value: number): Nodes[string] {
  return { ...node, with: { ...(node.with as object), [param]: value } };
}

/** None changes what the first version's actuators are given. */
const EDITS: Readonly<Record<string, Edit>> = {
  tune: (nodes, random, serial) =>
    changeOne(
      nodes,
      random,
      (_, name) => name.startsWith("stage"),
      (node, name) => ({ [name]: withParam(node, "tuning", serial) }),
    ),
  reopen: (nodes, random, serial) =>
    changeOne(
      nodes,
      random,
      ({ use }) => isStateless(use),
      (node, name) => ({ [name]: withParam(node, "build", serial) }),
    ),
  move: (nodes, random, _, placed) =>
    changeOne(
      nodes,
      random,
      (_, name) => name.startsWith("stage"),
      (node, name) => ({ [name]: { ...node, ...placed() } }),
    ),
  insert: (nodes, random, serial, placed) =>
    changeOne(
      nodes,
      random,
      ({ from }, name) => typeof from === "string" && /^(stage|out)/.test(name),
      (node, name) => ({
        [`relay${serial}`]: { from: node.from, ...placed() },
        [name]: { ...node, from: `relay${serial}` },
      }),
    ),
  branch: (nodes, random, serial, placed) =>
    changeOne(
      nodes,
      random,
      (_, name) => /^(stage|sensor)/.test(name),
      (_, name) => ({
        [`side${serial}`]: { use: "chain", from: name, ...placed() },
      }),
    ),
};

/** One of those edits, or a return to an earlier version, which removes what was added since. */
export function randomEdit(
  versions: readonly Nodes[],
  random: Random,
  placed: () => object,
): { what: string; nodes: Nodes } {
  const what = pick(random, ["undo", ...Object.keys(EDITS)]);
  const nodes =
    EDITS[what]?.(versions.at(-1) as Nodes, random, versions.length, placed) ?? pick(random, versions);
  return { what, nodes };
}
