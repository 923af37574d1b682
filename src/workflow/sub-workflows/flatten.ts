import { formatLocation } from "../../core/errors.ts";
import type { Params } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Binding } from "../graph.ts";
import { sourcesOf } from "../inputs.ts";
import { SUB_WORKFLOW_KEYS } from "../keys.ts";
import type { OperatorAnswer } from "../node.ts";
import type { ParsedWorkflow } from "../parse.ts";
import { type Locator, type Mistakes, Place } from "../place.ts";
import { describe, present } from "../read.ts";
import { type Aliases, itemsOf } from "./aliases.ts";
import { BINDINGS_KEY } from "./bindings.ts";

export interface FlatNode {
  readonly written: unknown;
  /** Where the names in its `from` start. */
  readonly prefix: string;
  /** By a path within the node. */
  readonly locate: Locator;
  readonly answer?: OperatorAnswer;
}

/** Every node under its full name, and what leads past the sub-workflows' inputs and outputs. */
export interface Gathered {
  readonly nodes: ReadonlyMap<string, FlatNode>;
  readonly aliases: Aliases;
  readonly bindings: ReadonlyMap<string, Binding>;
  readonly sources: readonly { readonly name: string; readonly place: Place }[];
  readonly mistakes: Mistakes;
}

function withFlatGoal(goal: unknown, aliases: Aliases, place: Place): unknown {
  if (!isRecord(goal) || goal.at === undefined) return goal;
  const follow = (name: unknown): unknown =>
    typeof name === "string" && aliases.outputs.has(name)
      ? aliases.follow({ node: name }, place).node.split(".")[0]
      : name;
  return { ...goal, at: Array.isArray(goal.at) ? goal.at.map(follow) : follow(goal.at) };
}

/** Wires the nodes to each other, and gives a workflow whose places still lead to the files that they came from. */
export function flatten(
  parsed: ParsedWorkflow,
  { nodes, aliases, bindings, sources, mistakes }: Gathered,
): ParsedWorkflow {
  for (const { name, place } of sources) {
    const [source = ""] = aliases.follow({ node: name }, place).node.split(".");
    if (nodes.has(source) || aliases.outputs.has(source)) continue;
    place.report(
      `Unknown node ${describe(source)}.`,
      suggest(source, [...aliases.outputs.keys(), ...nodes.keys()]),
    );
  }
  mistakes.throwIfAny();
  const flat = [...nodes].map(([name, { written, prefix, locate }]) => {
    if (!isRecord(written) || written.from === undefined) return [name, written];
    return [
      name,
      { ...written, from: aliases.rewire(written.from, prefix, new Place(mistakes, locate).at("from")) },
    ];
  });
  const kept = Object.entries(parsed.definition as Params).filter(
    ([key]) => !Object.hasOwn(SUB_WORKFLOW_KEYS, key),
  );
  const goalPlace = new Place(mistakes, parsed.locate, ["goal", "at"]);
  const definition = present({
    ...Object.fromEntries(kept),
    goal: withFlatGoal(ownMember(parsed.definition, "goal"), aliases, goalPlace),
    nodes: Object.fromEntries(flat),
    [BINDINGS_KEY]: bindings.size > 0 ? Object.fromEntries(bindings) : undefined,
  });
  const locate: Locator = (path, part) => {
    const node = path[0] === "nodes" ? nodes.get(String(path[1])) : undefined;
    if (!node) return parsed.locate(path, part);
    const [key, input, ...rest] = path.slice(2);
    if (key !== "from") return node.locate(path.slice(2), part);
    const from = ownMember(node.written, "from");
    // The flat form may have a map where the file has a list or one name.
    const index = itemsOf(from, goalPlace).findIndex(({ name }) => name === input);
    const within =
      typeof input !== "string" || isRecord(from)
        ? path.slice(3)
        : Array.isArray(from)
          ? [index, ...rest]
          : [];
    const location = node.locate([key, ...within], part);
    // A wrong wire from one file to another may be mended at either end.
    const flatFrom = ownMember(ownMember(definition.nodes, String(path[1])), "from");
    const [source = ""] = sourcesOf([input === undefined ? flatFrom : Object(flatFrom)[input]]);
    const other = nodes.get(source)?.locate([], "key");
    if (!location || !other || other.file === location.file || location.users) return location;
    return { ...location, users: `"${source}" is at ${formatLocation(other)}.` };
  };
  return { ...parsed, definition, locate };
}
