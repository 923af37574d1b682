import { ownMember } from "../../src/core/value-path.ts";
import { fromOf, type OutlineNode, outlineOf, type Point, recordOf, type Wire } from "./outline.ts";
import { type Change, edit, renameKey } from "./yaml-edit.ts";

/** Each gives a workflow's text after one of the user's acts. */

function nodesIn(text: string): readonly OutlineNode[] {
  return outlineOf(text)?.nodes ?? [];
}

export function freeName(wanted: string, taken: readonly string[]): string {
  const stem = wanted.replace(/-\d+$/, "");
  let name = wanted;
  for (let serial = 2; taken.includes(name); serial++) name = `${stem}-${serial}`;
  return name;
}

/** Passes every node's wires through `change`. */
export function rewire(
  text: string,
  change: (wires: readonly Wire[], node: string) => readonly Wire[],
): string {
  const changes = nodesIn(text).flatMap(({ name, wires }): Change[] => {
    const changed = change(wires, name);
    return JSON.stringify(changed) === JSON.stringify(wires)
      ? []
      : [[["nodes", name, "from"], fromOf(changed)]];
  });
  return edit(text, ...changes);
}

export function connect(text: string, node: string, port: string, target: string): string {
  return rewire(text, (wires, name) => {
    if (name !== target || wires.some((wire) => wire.node === node && wire.port === port)) return wires;
    const taken = wires.map((wire) => wire.name);
    return [...wires, { name: freeName(node, taken), node, port, settings: {} }];
  });
}

export function removeNodes(text: string, names: readonly string[]): string {
  const unwired = rewire(text, (wires) => wires.filter(({ node }) => !names.includes(node)));
  return names.reduce((edited, name) => edit(edited, [["nodes", name], undefined]), unwired);
}

/** A fusion's input keeps its name, which later nodes read as a member of the value. */
export function renameNode(text: string, old: string, name: string): string {
  const fusions = new Set(nodesIn(text).flatMap((node) => (node.fuses ? node.name : [])));
  const rewired = rewire(renameKey(text, ["nodes", old], name), (wires, owner) =>
    wires.map((wire) =>
      wire.node !== old
        ? wire
        : { ...wire, node: name, name: wire.name === old && !fusions.has(owner) ? name : wire.name },
    ),
  );
  const at = ownMember(ownMember(outlineOf(text)?.definition, "goal"), "at");
  const renamed = Array.isArray(at) ? at.map((each) => (each === old ? name : each)) : at === old ? name : at;
  return edit(rewired, [["goal", "at"], renamed]);
}

/** Nodes with no point given are left to the automatic layout. */
export function placeNodes(text: string, places: ReadonlyMap<string, Point>): string {
  const changes = nodesIn(text).map(({ name, written }): Change => {
    const { x: _x, y: _y, ...others } = recordOf(written.ui);
    const place = places.get(name);
    const ui = place ? { ...recordOf(written.ui), x: Math.round(place.x), y: Math.round(place.y) } : others;
    return [["nodes", name, "ui"], Object.keys(ui).length > 0 ? ui : undefined];
  });
  return edit(text, ...changes);
}
