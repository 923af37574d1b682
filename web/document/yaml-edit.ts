import { isAlias, isMap, isSeq, type Pair, type YAMLMap, type YAMLSeq } from "yaml";
import { isRecord, ownMember } from "../../src/core/value-path.ts";
import { type Collection, keyOf, pairIn, rangeOf, YamlSource } from "./yaml-source.ts";
import { exchange, insertion, naming, removal, replacement, type Splice, spliced } from "./yaml-splices.ts";
import { blockEntry, type Keys } from "./yaml-text.ts";

/**
 * Edits YAML or JSON by splicing its text, so that all else stays as it was written. It compares what the text
 * says with what it should say, splices where they differ, and reads the result again until they agree.
 */

export { inlineYaml, type Keys } from "./yaml-text.ts";

/** `undefined` removes the entry. A list's index is written as text. */
export type Change = readonly [path: Keys, value: unknown];

interface Step {
  readonly splices: readonly Splice[];
  /** The collection that it reshapes, which takes no other step before the text has been read again. */
  readonly reshapes?: Collection;
  /** It spells out an alias, which may prove needless once the anchor has been edited. */
  readonly waits?: boolean;
}

const MOST_PASSES = 500;
const PROBE = "tutti-anchored-value";

export function isSame(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b || Object.is(a, b);
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => isSame(ownMember(a, key), ownMember(b, key)))
  );
}

function withMember(container: unknown, [key, ...rest]: Keys, value: unknown): unknown {
  if (key === undefined) return value;
  const old = ownMember(container, key);
  if (old === undefined && value === undefined) return container;
  const member = withMember(old, rest, value);
  if (Array.isArray(container) && /^\d+$/.test(key))
    return container.toSpliced(Number(key), 1, ...(member === undefined ? [] : [member]));
  const members = new Map(Object.entries(isRecord(container) ? container : {}));
  if (member === undefined) members.delete(key);
  else members.set(key, member);
  return Object.fromEntries(members);
}

/** Finds the next steps from a text towards the wanted data. Only what lies along `focus` is looked at. */
class Comparison {
  private readonly source: YamlSource;
  private readonly wanted: unknown;
  private readonly focus: Keys;

  constructor(source: YamlSource, wanted: unknown, focus: Keys) {
    this.source = source;
    this.wanted = wanted;
    this.focus = focus;
  }

  steps(): Step[] {
    const { source, focus } = this;
    if (isSame(source.dataAt(focus), this.wantedAt(focus))) return [];
    if (isMap(source.root)) return this.inMap(source.root, [], undefined);
    const { length } = source.text;
    const lead = /(?:^|\n)$/.test(source.text) ? "" : "\n";
    const top = focus.slice(0, 1);
    return [{ splices: [[length, length, `${lead}${blockEntry(top, this.wantedAt(top), "")}\n`]] }];
  }

  private wantedAt(path: Keys): unknown {
    return path.reduce(ownMember, this.wanted);
  }

  private inEntry(within: Collection, item: unknown, path: Keys): Step[] {
    const { source } = this;
    const pair = isMap(within) ? (item as Pair) : undefined;
    const node = pair ? pair.value : item;
    const wanted = this.wantedAt(path);
    if (isSame(source.dataAt(path), wanted)) return [];
    const isBare = (isMap(node) || isSeq(node)) && node.items.length === 0;
    if (isMap(node) && isRecord(wanted) && !isBare) return this.inMap(node, path, pair);
    if (isSeq(node) && Array.isArray(wanted) && !isBare) return this.inList(node, path, pair);
    const names = isRecord(wanted) ? Object.keys(wanted) : [];
    const named = pair && isSeq(node) && !isBare && names.length > 0 && names.length <= node.items.length + 1;
    const spare = isSeq(node) ? node.items.map((_, index) => names[index] ?? String(index)) : [];
    const splices =
      (named && naming(source, node, pair, spare)) || replacement(source, within, item, path, wanted);
    return [{ splices, waits: isAlias(node) }];
  }

  private inMap(map: YAMLMap, path: Keys, holder: Pair | undefined): Step[] {
    const { source } = this;
    const now = Object.keys(source.dataAt(path) as object);
    const wanted = Object.keys(this.wantedAt(path) as object);
    const focused = this.focus[path.length];
    const add = (key: string): Step => ({
      splices: insertion(source, map, [...path, key], this.wantedAt([...path, key])),
      reshapes: map,
      waits: now.includes(key),
    });
    return (focused === undefined ? [...new Set([...now, ...wanted])] : [focused]).flatMap((key): Step[] => {
      const pair = pairIn(map, key);
      if (wanted.includes(key)) {
        if (pair) return this.inEntry(map, pair, [...path, key]);
        return isSame(source.dataAt([...path, key]), this.wantedAt([...path, key])) ? [] : [add(key)];
      }
      const successor = focused === undefined && now.length === wanted.length && wanted[now.indexOf(key)];
      if (pair && successor && !now.includes(successor))
        return [
          {
            splices: [[rangeOf(pair.key)[0], rangeOf(pair.key)[1], source.inline(successor)]],
            reshapes: map,
          },
        ];
      // A key that `<<` brings can go only with it, once the others that it brings are spelled out.
      const brought = pair ? undefined : wanted.find((other) => !pairIn(map, other));
      if (brought !== undefined) return [add(brought)];
      const keepsOne = !map.flow && map.items.some((other) => wanted.includes(keyOf(other) ?? ""));
      const index = map.items.indexOf(pair ?? (pairIn(map, "<<") as Pair));
      return [{ splices: removal(source, map, index, holder), reshapes: keepsOne ? undefined : map }];
    });
  }

  private inList(list: YAMLSeq, path: Keys, holder: Pair | undefined): Step[] {
    const { source } = this;
    const [now, wanted] = [source.dataAt(path), this.wantedAt(path)] as [unknown[], unknown[]];
    const differing = now.findIndex((item, index) => !isSame(item, wanted[index]));
    const first = differing < 0 ? now.length : differing;
    const moves = isSame(now[first], wanted[first + 1]) && isSame(now[first + 1], wanted[first]);
    let splices: Splice[] | undefined;
    if (now.length > wanted.length) splices = removal(source, list, first, holder);
    else if (now.length < wanted.length)
      splices = insertion(source, list, [...path, String(first)], wanted[first]);
    else if (moves) splices = exchange(source, list, first);
    if (splices) return [{ splices, reshapes: list }];
    const focused = this.focus[path.length];
    return list.items.flatMap((item, index) =>
      focused === undefined || focused === String(index)
        ? this.inEntry(list, item, [...path, String(index)])
        : [],
    );
  }
}

/** Those of the steps that can be taken together. */
function splicesOf(steps: readonly Step[]): Splice[] {
  const taken: Splice[] = [];
  const reshaped = new Set<unknown>();
  for (const { splices, reshapes } of steps.some(({ waits }) => !waits)
    ? steps.filter(({ waits }) => !waits)
    : steps) {
    const touches = splices.some(([start, end]) => taken.some(([from, to]) => start <= to && from <= end));
    if (touches || (reshapes && reshaped.has(reshapes))) continue;
    reshaped.add(reshapes);
    taken.push(...splices);
  }
  return taken;
}

/** Before an anchor is cut out, its first alias that stays takes over the value and the anchor. */
function handOvers(source: YamlSource, splices: readonly Splice[]): Splice[] {
  const isCut = (offset: number): boolean => splices.some(([start, end]) => start <= offset && offset < end);
  return source.shared().flatMap(({ anchored, aliases }): Splice[] => {
    const successor = aliases.find((alias) => !isCut(rangeOf(alias)[0]));
    if (!successor || !isCut(source.anchorOf(anchored))) return [];
    // The value is read through a key that is put in the alias's place, since a merged one has no path.
    const [start, end] = rangeOf(successor);
    const probe = new YamlSource(spliced(source.text, [[start, end, `{ ${PROBE}: *${anchored.anchor} }`]]));
    return [[start, end, `&${anchored.anchor} ${source.inline(probed(probe.data))}`]];
  });
}

function probed(data: unknown): unknown {
  if (typeof data !== "object" || data === null) return undefined;
  if (Object.hasOwn(data, PROBE)) return ownMember(data, PROBE);
  return Object.values(data)
    .map(probed)
    .find((value) => value !== undefined);
}

function settled(start: YamlSource, changes: readonly Change[], aliasesFollow: boolean): YamlSource {
  const wanted = changes.reduce((data, [path, value]) => withMember(data, path, value), start.data);
  // When an item goes, those after it have new indexes, so its whole list is compared.
  const focuses = changes.map(([path, value]) =>
    value === undefined && Array.isArray(start.dataAt(path.slice(0, -1))) ? path.slice(0, -1) : path,
  );
  let source = start;
  for (let pass = 0; pass < MOST_PASSES + changes.length; pass++) {
    const towards = (all: readonly Keys[]): Splice[] =>
      splicesOf(all.flatMap((focus) => new Comparison(source, wanted, focus).steps()));
    const asked = towards(focuses);
    const splices = asked.length > 0 || aliasesFollow ? asked : towards([[]]);
    if (splices.length === 0) return source;
    const first = handOvers(source, splices);
    try {
      source = new YamlSource(spliced(source.text, first.length > 0 ? first : splices));
    } catch {
      break;
    }
  }
  throw new Error("This part of the file is written in a way that only the text view can edit.");
}

/** A node, a behavior or a named entry of a parameter means something even when it is empty. */
function meansNothingEmpty(path: Keys): boolean {
  if (path[0] !== "nodes") return true;
  const isNamed = path.length === 4 ? path[2] === "behaviors" : path.length === 5 && path[2] === "with";
  return path.length > 2 && !isNamed;
}

function hasCommentAt(source: YamlSource, path: Keys): boolean {
  const pair = source.pairAt(path);
  return !!pair && source.marksIn([rangeOf(pair.key)[0], source.lineEnd(source.endOf(pair))], "#").length > 0;
}

/** A map that a removal leaves empty goes too, unless it has a comment. */
function changed(text: string, changes: readonly Change[], aliasesFollow: boolean): string {
  let source = new YamlSource(text);
  let due = changes.filter(([path, value]) => !isSame(source.dataAt(path), value));
  while (due.length > 0) {
    source = settled(source, due, aliasesFollow);
    due = due
      .flatMap(([path, value]) => (value === undefined && path.length > 1 ? [path.slice(0, -1)] : []))
      .filter((path) => isSame(source.dataAt(path), {}) && meansNothingEmpty(path))
      .filter((path) => source.pairAt(path) && !hasCommentAt(source, path))
      .map((path) => [path, undefined]);
  }
  return source.text;
}

/** A change to an anchored value reaches its aliases, as it would in a text editor. Throws where the syntax is broken. */
export function edit(text: string, ...changes: readonly Change[]): string {
  return changed(text, changes, true);
}

/** Changes nothing else that the file says: an alias of what changes is spelled out as it was. */
export function editAlone(text: string, ...changes: readonly Change[]): string {
  return changed(text, changes, false);
}

/** Whether a comment stands between the start and the end of a value. */
export function holdsComment(text: string, path: Keys): boolean {
  const source = new YamlSource(text);
  const pair = source.pairAt(path);
  const isBlock = isSeq(pair?.value) && !pair.value.flow;
  if (!pair || isBlock) return hasCommentAt(source, path);
  return source.marksIn([rangeOf(pair.key)[0], source.endOf(pair)], "#").length > 0;
}

export function renameKey(text: string, path: Keys, name: string): string {
  const map = path.slice(0, -1);
  const entries = Object.entries(new YamlSource(text).dataAt(map) as object);
  return edit(text, [
    map,
    Object.fromEntries(entries.map(([key, value]) => [key === path.at(-1) ? name : key, value])),
  ]);
}

/** Removes entries together with the comment lines directly above them. */
export function cut(text: string, paths: readonly Keys[]): string {
  const source = new YamlSource(text);
  const headings = paths.flatMap((path): Splice[] => {
    const start = rangeOf(source.pairAt(path)?.key)[0];
    return source.startsLine(start) ? [[source.headingStart(start), source.lineStart(start), ""]] : [];
  });
  return edit(spliced(text, headings), ...paths.map((path): Change => [path, undefined]));
}
