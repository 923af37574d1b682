import { MAIN_PORT } from "../../src/core/stream.ts";
import { isRecord, ownMember } from "../../src/core/value-path.ts";
import { present } from "../../src/workflow/read.ts";
import { isWorkflowFile } from "../../src/workflow/sub-workflows/file-name.ts";
import { freeName, isWithin, mentionsIn, rewire } from "./operations.ts";
import {
  joins,
  type Outline,
  type OutlineNode,
  outlineOf,
  recordOf,
  sourceOf,
  type Wire,
  wireTo,
} from "./outline.ts";
import { type Change, cut, editAlone, renameKey } from "./yaml-edit.ts";

export interface Extraction {
  /** The nodes to move. */
  readonly names: readonly string[];
  /** Of the node that takes their place. */
  readonly name: string;
  /** The new file, from the folder of the old one. */
  readonly use: string;
  /** The node to emit from if no other node reads any. */
  readonly last?: string;
}

/** Gives each distinct source a name of its own. */
function named(sources: readonly string[], taken: readonly string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const source of new Set(sources))
    names.set(source, freeName(source.replace(/[./]/g, "-"), [...taken, ...names.values()]));
  return names;
}

/** Moves some wires' sources. Inputs keep their names wherever those mean something. */
function redirect(text: string, moved: (wire: Wire) => string | undefined): string {
  const { nodes } = outlineOf(text) as Outline;
  return rewire(text, (wires, owner) => {
    const node = nodes.find(({ name }) => name === owner) as OutlineNode;
    const isWiredByName = wires.length > 1 && isWorkflowFile(node.use);
    const keepsNames = joins(node) || isRecord(node.written.from) || isWiredByName;
    return wires.map((wire) => {
      const source = wireTo(moved(wire) ?? sourceOf(wire));
      return { ...wire, ...source, name: keepsNames ? wire.name : source.node };
    });
  });
}

/** Moves nodes, with their comments, into a sub-workflow. The two texts do together what the one did. */
export function extractNodes(
  text: string,
  { names, name, use, last }: Extraction,
): { outer: string; inner: string } {
  const { definition, nodes } = outlineOf(text) as Outline;
  const isInside = (mention: string): boolean => names.some((each) => isWithin(mention, each));
  const inside = nodes.filter((node) => names.includes(node.name));
  const outside = nodes.filter((node) => !names.includes(node.name));
  const sourcesOf = (readers: readonly OutlineNode[]): string[] =>
    readers.flatMap(({ wires }) => wires.map(sourceOf));
  const exported = mentionsIn(text).flatMap(({ mention, isOutput }) => (isOutput ? mention : []));
  const inputs = named(
    sourcesOf(inside).filter((source) => !isInside(source)),
    names,
  );
  const [output = last, ...more] = new Set([...sourcesOf(outside), ...exported].filter(isInside));
  const ports = named(more, [MAIN_PORT]);
  const outletFor = (source: string): string =>
    sourceOf({ node: name, port: ports.get(source) ?? MAIN_PORT });
  const read = JSON.stringify(inside.map(({ written }) => written));
  const params = Object.entries(recordOf(ownMember(definition, "params"))).filter(([param]) =>
    read.includes(`\${params.${param}}`),
  );
  const mapOf = (entries: readonly (readonly [string, unknown])[]): unknown =>
    entries.length > 0 ? Object.fromEntries(entries) : undefined;

  const face = present({
    params: mapOf(params),
    inputs: inputs.size > 0 ? [...inputs.values()] : undefined,
    output,
    ports: mapOf([...ports].map(([source, port]) => [port, source])),
  });
  const others = Object.keys(recordOf(definition)).flatMap((key) => (key === "nodes" ? [] : [[key]]));
  const body = redirect(cut(text, [...others, ...outside.map((node) => ["nodes", node.name])]), (wire) =>
    inputs.get(sourceOf(wire)),
  );
  const declarations = Object.entries(face).map(([key, value]): Change => [[key], value]);
  const canPrepend = /^nodes:/m.test(body) && !/^---/m.test(body);
  const inner = canPrepend
    ? declarations.reduce((head, change) => editAlone(head, change), "") + body.trimStart()
    : editAlone(body, ...declarations);

  const from =
    inputs.size === 1 ? [...inputs.keys()][0] : mapOf([...inputs].map(([source, input]) => [input, source]));
  const given = mapOf(params.map(([param]) => [param, `\${params.${param}}`]));
  const node = present({ use, from, with: given, ui: inside[0]?.place });
  const spare = freeName(name, names);
  const rest = cut(
    editAlone(text, [["nodes", spare], node]),
    names.map((each) => ["nodes", each]),
  );
  const mentions = mentionsIn(rest)
    .filter(({ mention }) => isInside(mention))
    .map(
      ({ path, mention, isOutput }): Change => [path, isOutput ? outletFor(mention) : `${name}/${mention}`],
    );
  const outer = redirect(editAlone(rest, ...mentions), (wire) =>
    isInside(wire.node) ? outletFor(sourceOf(wire)) : undefined,
  );
  return { outer: spare === name ? outer : renameKey(outer, ["nodes", spare], name), inner };
}
