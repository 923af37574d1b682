import { ownMember } from "../../src/core/value-path.ts";
import { ROTATION_KINDS } from "../../src/workflow/definition.ts";
import { TARGET_PARAMS } from "../../src/workflow/keys.ts";
import { isWorkflowFile } from "../../src/workflow/sub-workflows/file-name.ts";
import { fromOf, joins, type OutlineNode, outlineOf, type Point, recordOf, type Wire } from "./outline.ts";
import { type Change, editAlone, holdsComment, isSame, type Keys, renameKey } from "./yaml-edit.ts";

/** Each gives a workflow's text after one of the user's acts, with all that refers to the change put right. */

const JOINING_KEYS = ["window", "match", "lead", "wait", "initial"];
const JOINED_INPUT_KEYS = ["optional", "match", "window", ...ROTATION_KINDS];
const USUAL_WINDOW = "40ms";

export function nodesIn(text: string): readonly OutlineNode[] {
  return outlineOf(text)?.nodes ?? [];
}

export function freeName(wanted: string, taken: readonly string[]): string {
  const stem = wanted.replace(/-\d+$/, "");
  let name = wanted;
  for (let serial = 2; taken.includes(name); serial++) name = `${stem}-${serial}`;
  return name;
}

function without(wire: Wire, keys: readonly string[]): Wire {
  const kept = Object.entries(wire.settings).filter(([key]) => !keys.includes(key));
  return { ...wire, settings: Object.fromEntries(kept) };
}

/** A node's inputs, and the keys that say how they are joined. */
interface Joining {
  readonly wires: readonly Wire[];
  readonly keys: Readonly<Record<string, unknown>>;
}

function unjoined(wires: readonly Wire[]): Joining {
  return { wires: wires.map((wire) => without(wire, JOINED_INPUT_KEYS)), keys: {} };
}

/** Sees to it that a fusion has a window, and a lead that is fit to be one. */
function withLead({ wires, keys }: Joining, window: unknown): Joining {
  const isPlain = ({ settings }: Wire): boolean =>
    ["feedback", ...JOINED_INPUT_KEYS].every((key) => !settings[key]);
  const named = wires.find(({ name }) => name === keys.lead);
  const lead = named ?? wires.find(isPlain) ?? wires.find(({ settings }) => !settings.feedback);
  const lacksWindow = wires.some((wire) => wire !== lead && wire.settings.window === undefined);
  return {
    wires: wires.map((wire) => (wire === lead ? without(wire, JOINED_INPUT_KEYS) : wire)),
    keys: {
      ...keys,
      lead: named || lead !== wires[0] ? lead?.name : undefined,
      window: keys.window ?? (lacksWindow ? window : undefined),
    },
  };
}

/** What the node's other keys must be once it has these wires. */
function joiningFor(node: OutlineNode, wires: readonly Wire[]): Joining {
  const { written } = node;
  const shrinks = wires.length < node.wires.length;
  if (shrinks && wires.length < 2) return unjoined(wires);
  const nameNow = (old: unknown): unknown => {
    const index = node.wires.findIndex(({ name }) => name === old);
    if (index < 0 || wires.some(({ name }) => name === old)) return old;
    return shrinks ? undefined : wires[index]?.name;
  };
  const initial = Object.entries(recordOf(written.initial))
    .map(([name, value]) => [nameNow(name), value])
    .filter(([name]) => name !== undefined);
  const keys = {
    ...written,
    lead: nameNow(written.lead),
    initial: initial.length > 0 ? Object.fromEntries(initial) : undefined,
  };
  if (!node.fuses || wires.length === node.wires.length) return { wires, keys };
  const window = node.wires.map(({ settings }) => settings.window).find(Boolean);
  return withLead({ wires, keys }, window);
}

function changesFor(text: string, node: OutlineNode, { wires, keys }: Joining): Change[] {
  const path = ["nodes", node.name];
  const others = JOINING_KEYS.map((key): Change => [[...path, key], keys[key]]);
  if (isSame(wires, node.wires)) return others;
  const from = fromOf(wires, node.written.from);
  // A list of one is usually written bare, but its comments would then have no place.
  const staysList =
    typeof from === "string" && Array.isArray(node.written.from) && holdsComment(text, [...path, "from"]);
  return [[[...path, "from"], staysList ? [from] : from], ...others];
}

/** Passes every node's wires through `change`. A fusion that is left with one input becomes a plain node. */
export function rewire(
  text: string,
  change: (wires: readonly Wire[], node: string) => readonly Wire[],
): string {
  const changes = nodesIn(text).flatMap((node) => {
    const wires = change(node.wires, node.name);
    return isSame(wires, node.wires) ? [] : changesFor(text, node, joiningFor(node, wires));
  });
  return editAlone(text, ...changes);
}

export function connect(text: string, node: string, port: string, target: string): string {
  return rewire(text, (wires, name) => {
    if (name !== target || wires.some((wire) => wire.node === node && wire.port === port)) return wires;
    const taken = wires.map((wire) => wire.name);
    return [...wires, { name: freeName(node, taken), node, port, settings: {} }];
  });
}

/** Sets one of the keys that say how inputs are joined, and adds or removes those that depend on it. */
export function setJoining(text: string, name: string, key: string, value: unknown): string {
  const node = nodesIn(text).find((each) => each.name === name) as OutlineNode;
  const { wires } = node;
  const keys = { ...node.written, [key]: value } as Joining["keys"];
  const ownWindow = wires.map(({ settings }) => settings.window).find(Boolean);
  let joining: Joining;
  if (keys.match === "combine") {
    const timeless = wires.map((wire) => without(wire, ["match", "window", ...ROTATION_KINDS]));
    joining = { wires: timeless, keys: { match: keys.match, initial: keys.initial } };
  } else if (value === undefined && keys.window === undefined && !ownWindow) joining = unjoined(wires);
  else {
    const blends = (wire: Wire): boolean => (wire.settings.match ?? keys.match) === "interpolate";
    const matched = wires.map((wire) => (blends(wire) ? wire : without(wire, ROTATION_KINDS)));
    joining = withLead({ wires: matched, keys: { ...keys, initial: undefined } }, ownWindow ?? USUAL_WINDOW);
  }
  return editAlone(text, ...changesFor(text, node, joining));
}

/** Where a `node`, `node.member` or `node/inner` stands outside `from`, and whether it names an output. */
export function mentionsIn(text: string): { path: Keys; mention: string; isOutput: boolean }[] {
  const { definition, nodes = [] } = outlineOf(text) ?? {};
  const at = ownMember(ownMember(definition, "goal"), "at");
  const paths = [
    ["output"],
    ...Object.keys(recordOf(ownMember(definition, "ports"))).map((port) => ["ports", port]),
    ...(Array.isArray(at) ? at.map((_, index) => ["goal", "at", String(index)]) : [["goal", "at"]]),
    ...nodes.flatMap(({ name, use = "" }) =>
      ((ownMember(TARGET_PARAMS, use) ?? []) as string[]).map((param) => ["nodes", name, "with", param]),
    ),
  ];
  return paths.flatMap((path) => {
    const mention = path.reduce(ownMember, definition);
    const isOutput = path[0] === "output" || path[0] === "ports";
    return typeof mention === "string" ? [{ path, mention, isOutput }] : [];
  });
}

export function isWithin(mention: string, node: string): boolean {
  return mention === node || mention.startsWith(`${node}.`) || mention.startsWith(`${node}/`);
}

/** A `control` node keeps its target, so that the checker asks what it should act on now. */
export function removeNodes(text: string, names: readonly string[]): string {
  const isGone = (mention: string): boolean => names.some((name) => isWithin(mention, name));
  const kept = nodesIn(text).flatMap(({ name }) => (names.includes(name) ? [] : name));
  const isCut = ({ node }: Wire): boolean => isGone(node) && !kept.includes(node);
  const unwired = rewire(text, (wires, name) =>
    names.includes(name) ? wires : wires.filter((wire) => !isCut(wire)),
  );
  const stale = mentionsIn(unwired).filter(({ path, mention }) => path[0] !== "nodes" && isGone(mention));
  const edited = [...stale.map(({ path }) => path).toReversed(), ...names.map((name) => ["nodes", name])];
  const removed = editAlone(unwired, ...edited.map((path): Change => [path, undefined]));
  const at = ownMember(ownMember(outlineOf(removed)?.definition, "goal"), "at");
  return isSame(at, []) ? editAlone(removed, [["goal", "at"], undefined]) : removed;
}

/** Whether this node or one after it may read a member of this name: it has the word, or runs the user's code. */
function mayRead(nodes: readonly OutlineNode[], start: OutlineNode, member: string, builtIns: Keys): boolean {
  const reached = new Set([start]);
  for (const node of reached)
    for (const next of nodes) if (next.wires.some((wire) => wire.node === node.name)) reached.add(next);
  return [...reached].some(({ use, written }) => {
    if (use !== undefined && (use === "subprocess" || !builtIns.includes(use))) return true;
    const parts = JSON.stringify([written.with, written.key, written.behaviors])
      .replace(/\\./g, " ")
      .split(member);
    return parts.slice(1).some((after, index) => !/\w$/.test(parts[index] ?? "") && !/^\w/.test(after));
  });
}

/** An input that is named after the node takes the new name too, unless something may read it by the old. */
export function renameNode(text: string, old: string, name: string, builtIns: Keys = []): string {
  const nodes = nodesIn(text);
  const moved = (mention: string): string =>
    isWithin(mention, old) ? name + mention.slice(old.length) : mention;
  const rewired = rewire(text, (wires, owner) => {
    const node = nodes.find((each) => each.name === owner) as OutlineNode;
    const isWiredByName = joins(node) || (wires.length > 1 && isWorkflowFile(node.use));
    return wires.map((wire) => {
      const isOther = wire.node !== old && nodes.some((each) => each.name === wire.node);
      if (isOther || moved(wire.node) === wire.node) return wire;
      const keepsName =
        Object.hasOwn(recordOf(node.written.from), wire.name) ||
        (isWiredByName && mayRead(nodes, node, wire.name, builtIns));
      return { ...wire, node: moved(wire.node), name: keepsName ? wire.name : moved(wire.node) };
    });
  });
  const mentions = mentionsIn(rewired).map(({ path, mention }): Change => [path, moved(mention)]);
  return renameKey(editAlone(rewired, ...mentions), ["nodes", old], name);
}

/** Renames a behavior, or with no name removes it. The node's pin follows. */
export function renameBehavior(text: string, node: string, old: string, name: string | undefined): string {
  const path = ["nodes", node, "behaviors", old];
  const edited = name === undefined ? editAlone(text, [path, undefined]) : renameKey(text, path, name);
  const pin = nodesIn(text).find((each) => each.name === node)?.written.pin;
  return String(pin) === old ? editAlone(edited, [["nodes", node, "pin"], name]) : edited;
}

/** Nodes with no point given are left to the automatic layout. */
export function placeNodes(text: string, places: ReadonlyMap<string, Point>): string {
  const changes = nodesIn(text).map(({ name, written }): Change => {
    const { x: _x, y: _y, ...others } = recordOf(written.ui);
    const place = places.get(name);
    const ui = place ? { ...recordOf(written.ui), x: Math.round(place.x), y: Math.round(place.y) } : others;
    return [["nodes", name, "ui"], Object.keys(ui).length > 0 ? ui : undefined];
  });
  return editAlone(text, ...changes);
}
