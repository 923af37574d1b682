import { ownMember } from "../../src/core/value-path.ts";
import { nodesIn } from "./operations.ts";
import { recordOf } from "./outline.ts";
import { type Change, edit, type Keys, renameKey } from "./yaml-edit.ts";

/** Each renames an entry of a node's parameters, or with no name removes it, and puts right what refers to it. */

function paramsOf(text: string, node: string): Readonly<Record<string, unknown>> {
  return recordOf(nodesIn(text).find(({ name }) => name === node)?.written.with);
}

function renameEntry(text: string, path: Keys, name: string | undefined): string {
  const holder = path.slice(3).reduce<unknown>(ownMember, paramsOf(text, path[1] as string));
  if (holder === undefined) return text;
  return name === undefined ? edit(text, [path, undefined]) : renameKey(text, path, name);
}

export function cueNameOf(cue: unknown, index: number): string {
  return String(ownMember(cue, "name") ?? index + 1);
}

/** A cue with no name goes by its number, so each `next` is given what `nameAfter` says of the cue that it leads to. */
function followCues(text: string, node: string, nameAfter: (index: number, cue: unknown) => unknown): string {
  const cues = paramsOf(text, node).list as unknown[];
  const names = cues.map(cueNameOf);
  const leads = cues.flatMap((cue, index): Change[] => {
    const target = names.indexOf(String(ownMember(cue, "next")));
    if (target < 0) return [];
    const name = nameAfter(target, cues[target]);
    if (name !== undefined && String(name) === names[target]) return [];
    return [[["nodes", node, "with", "list", String(index), "next"], name]];
  });
  return edit(text, ...leads);
}

export function renameCue(text: string, node: string, index: number, name: string | undefined): string {
  const path = ["nodes", node, "with", "list", String(index)];
  const followed = followCues(text, node, (other, cue) => {
    if (other === index) return name;
    return ownMember(cue, "name") ?? (name === undefined && other > index ? other : other + 1);
  });
  return edit(followed, [name === undefined ? path : [...path, "name"], name]);
}

/** Swaps a cue with the one after it. */
export function exchangeCues(text: string, node: string, first: number): string {
  const placeAfter = (index: number): number =>
    index === first ? first + 1 : index === first + 1 ? first : index;
  const followed = followCues(text, node, (index, cue) => ownMember(cue, "name") ?? placeAfter(index) + 1);
  const cues = paramsOf(followed, node).list as unknown[];
  return edit(followed, [["nodes", node, "with", "list"], cues.map((_, index) => cues[placeAfter(index)])]);
}

export function renameState(text: string, node: string, old: string, name: string | undefined): string {
  const path = ["nodes", node, "with"];
  const { states, initial } = paramsOf(text, node);
  let edited = renameEntry(text, [...path, "always", old], name);
  if (initial === old) edited = edit(edited, [[...path, "initial"], name]);
  for (const [each, state] of Object.entries(recordOf(states))) {
    const at = [...path, "states", each];
    edited = renameEntry(edited, [...at, "when", old], name);
    if (ownMember(state, "next") !== old) continue;
    // A timeout takes both keys or neither.
    edited = edit(edited, [[...at, "next"], name], [[...at, "after"], name && ownMember(state, "after")]);
  }
  return renameEntry(edited, [...path, "states", old], name);
}

/** The looks of all cues, and each `aim`, follow a new name. They are left alone if another rig has the old one too. */
export function renameFixture(text: string, node: string, old: string, name: string | undefined): string {
  let edited = renameEntry(text, ["nodes", node, "with", "fixtures", old], name);
  edited = renameEntry(edited, ["nodes", node, "with", "failsafe", old], name);
  const nodes = nodesIn(edited);
  const isStillRigged = nodes.some(({ written }) => ownMember(recordOf(written.with).fixtures, old));
  if (name === undefined || isStillRigged) return edited;
  for (const { name: other, use, written } of nodes) {
    const { list, fixture } = recordOf(written.with);
    const path = ["nodes", other, "with"];
    if (use === "aim" && fixture === old) edited = edit(edited, [[...path, "fixture"], name]);
    for (const index of use === "cues" && Array.isArray(list) ? list.keys() : [])
      edited = renameEntry(edited, [...path, "list", String(index), "look", old], name);
  }
  return edited;
}
