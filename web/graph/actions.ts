import { MAIN_PORT } from "../../src/core/stream.ts";
import { present } from "../../src/workflow/read.ts";
import { freeName, placeNodes } from "../document/operations.ts";
import { inputsOf, type Point, sourceOf } from "../document/outline.ts";
import { edit } from "../document/yaml-edit.ts";
import { change } from "../state/draft.ts";
import { cardFor, type EditorState, editor } from "../state/state.ts";
import { COLUMN_GAP, lookOf, NODE_HEIGHT, NODE_WIDTH, placesOf } from "./layout.ts";

/** The palette's entries for nodes with no operator. */
export const JOINS = [
  { use: "fusion", summary: "Joins several inputs by time, within a window.", written: { window: "40ms" } },
  {
    use: "combine",
    summary: "Keeps each input's newest value, and any input causes a result.",
    written: { match: "combine" },
  },
];

/** Without these, a node that is fresh from the palette would fail on most values. */
const ALSO_NEEDED: Readonly<Record<string, readonly string[]>> = { "osc-out": ["address"] };

/** All that a node can read from, as `node` or `node.port`. */
export function outputsIn(state: EditorState): string[] {
  const outputs = state.outline.nodes.flatMap((node) => {
    const { role, ports } = lookOf(state, node);
    return (role === "actuator" ? ports : [MAIN_PORT, ...ports]).map((port) =>
      sourceOf({ node: node.name, port }),
    );
  });
  return [...inputsOf(state.outline), ...outputs];
}

export function select(
  node: string | undefined,
  port = MAIN_PORT,
  selectedBy: "node" | "wire" = "node",
): void {
  editor.set({
    selectedBy,
    selected: node === undefined ? undefined : { node, port },
    ...(node === undefined && { selection: [] }),
  });
}

/** Every node's place is written down, so that none jumps when one is moved. */
export function moveNodes(moved: Iterable<readonly [string, Point]>): void {
  change((text) => placeNodes(text, new Map([...placesOf(editor.state), ...moved])), "move");
}

export function tidy(): void {
  change((text) => placeNodes(text, new Map()));
}

function add(wanted: string, written: object, place: Point | undefined): void {
  const places = placesOf(editor.state);
  const name = freeName(wanted, [...places.keys()]);
  change((text) => {
    const added = edit(text, [["nodes", name], written]);
    return place ? placeNodes(added, places.set(name, place)) : added;
  });
  select(name);
}

/** With no place given, it reads from the selected node. */
export function addNode(use: string, dropped?: Point): void {
  const { state } = editor;
  const card = cardFor(state, use);
  const before = state.outline.nodes.find(({ name }) => name === state.selected?.node);
  const follows = !dropped && card?.role !== "sensor" && cardFor(state, before?.use)?.role !== "actuator";
  const examples = Object.entries(card?.example ?? {}).filter(
    ([param]) => card?.params?.[param]?.required || ALSO_NEEDED[use]?.includes(param),
  );
  const written = present({
    use: card?.use,
    from: follows ? before?.name : undefined,
    with: examples.length > 0 ? Object.fromEntries(examples) : undefined,
    ...JOINS.find((join) => join.use === use)?.written,
  });
  const beside =
    follows && before?.place ? { x: before.place.x + NODE_WIDTH + COLUMN_GAP, y: before.place.y } : undefined;
  const stem = /^\p{L}[^.]*/u.exec(use.split("/").at(-1) ?? "")?.[0] ?? "node";
  add(stem, written, dropped ?? beside);
}

export function duplicateSelected(): void {
  const { outline, selected } = editor.state;
  const node = outline.nodes.find(({ name }) => name === selected?.node);
  if (node)
    add(node.name, node.written, node.place && { x: node.place.x + 24, y: node.place.y + NODE_HEIGHT });
}
