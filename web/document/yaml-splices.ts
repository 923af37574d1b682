import { isCollection, isMap, isPair, isScalar, isSeq, type Pair, type YAMLSeq } from "yaml";
import { type Collection, type Range, rangeOf, YamlSource } from "./yaml-source.ts";
import { blockEntry, differenceOf, inlineYaml, isSpacious, type Keys, linesBelow } from "./yaml-text.ts";

/** The smallest changes to a text that add, remove, move or replace one entry. */

export type Splice = readonly [start: number, end: number, text: string];

export function spliced(text: string, splices: readonly Splice[]): string {
  return splices
    .toSorted(([a], [b]) => b - a)
    .reduce((edited, [start, end, inserted]) => edited.slice(0, start) + inserted + edited.slice(end), text);
}

function at(offset: number, text: string): Splice {
  return [offset, offset, text];
}

/** `path` ends with the new key, or in a list with the index. */
export function insertion(source: YamlSource, within: Collection, path: Keys, value: unknown): Splice[] {
  const index = isSeq(within) ? Number(path.at(-1)) : within.items.length;
  const [before, after] = [within.items[index - 1], within.items[index]];
  const entry = `${isMap(within) ? `${source.inline(path.at(-1))}: ` : ""}${source.inline(value)}`;
  if (!before && !after) {
    const [start, end] = rangeOf(within);
    const padding = isMap(within) && end - start === 2 ? " " : "";
    return [at(start + 1, padding + entry + padding)];
  }
  const neighbour = source.startOf(before ?? after, within);
  const indent = source.indentAt(neighbour);
  const end = source.endOf(before);
  if (within.flow) {
    const gap = source.startsLine(neighbour) ? `\n${indent}` : " ";
    if (after) return [at(source.startOf(after, within), `${entry},${gap}`)];
    const rest = source.text.slice(end, source.lineEnd(end));
    // A comment after the last entry stays beside it.
    if (!/^\s*,?\s*#/.test(rest)) return [at(end, `,${gap}${entry}`)];
    const line = at(source.lineEnd(end), `\n${indent}${entry}`);
    return /^\s*,/.test(rest) ? [line] : [at(end, ","), line];
  }
  if (!before) return [at(neighbour, `- ${entry}\n${indent}`)];
  const followsBlankLine = source.text.slice(0, source.headingStart(neighbour)).endsWith("\n\n");
  const gap = followsBlankLine && isSpacious(path) ? "\n\n" : "\n";
  const lines = isMap(within) ? blockEntry(path, value, indent) : `${indent}- ${entry}`;
  return [at(source.lineEnd(end), gap + lines)];
}

function removalInFlow(source: YamlSource, within: Collection, index: number): Splice[] {
  const [before, item, after] = [-1, 0, 1].map((step) => within.items[index + step]);
  const [start, end] = [source.startOf(item, within), source.endOf(item)];
  const from = before ? source.endOf(before) : rangeOf(within)[0] + 1;
  const to = after ? source.startOf(after, within) : rangeOf(within)[1] - 1;
  const gone: Range = after ? [start, to] : before ? [from, end] : [from, to];
  if (source.marksIn(gone, "#").length === 0) return [[...gone, ""]];
  const [comma] = [...source.marksIn([end, to], ","), ...source.marksIn([from, start], ",")];
  return [[start, end, ""], ...(comma ? [[comma.offset, comma.offset + 1, ""] as const] : [])];
}

/** `holder` is the pair whose value `within` is. The comments on the entry's own lines go with it. */
export function removal(source: YamlSource, within: Collection, index: number, holder?: Pair): Splice[] {
  if (within.flow) return removalInFlow(source, within, index);
  const { text } = source;
  const start = source.startOf(within.items[index], within);
  const end = source.lineEnd(source.endOf(within.items[index]));
  const empty = within.items.length > 1 ? undefined : isMap(within) ? "{}" : "[]";
  if (empty && !holder) return [[start, end, empty]];
  // It follows a list's dash, to which the next entry moves up.
  if (!source.startsLine(start)) {
    const next = end + text.slice(end).search(/\S/);
    return [[start, next, ""]];
  }
  const from = source.lineStart(start);
  const leavesTwoBlanks = text.slice(0, from).endsWith("\n\n") && (text[end + 1] ?? "\n") === "\n";
  const lines: Splice = from === 0 ? [0, end + 1, ""] : [from - (leavesTwoBlanks ? 2 : 1), end, ""];
  return empty && holder ? [lines, at(source.afterColon(holder), ` ${empty}`)] : [lines];
}

/** Has an item change places with the next, and take its comments along. */
export function exchange(source: YamlSource, list: YAMLSeq, index: number): Splice[] | undefined {
  const [first, second] = list.items.slice(index, index + 2).map((item): Range => {
    const [start, end] = [source.startOf(item, list), source.endOf(item)];
    return list.flow ? [start, end] : [source.headingStart(start), source.lineEnd(end)];
  }) as [Range, Range];
  // An alias must not come before its anchor.
  if (source.marksIn(first, "&").length > 0) return undefined;
  if (!list.flow && !source.startsLine(source.startOf(list.items[index], list))) return undefined;
  return [
    [...first, source.text.slice(...second)],
    [...second, source.text.slice(...first)],
  ];
}

/** Turns a list into a map where it stands, by giving each item a name. */
export function naming(source: YamlSource, list: YAMLSeq, holder: Pair, names: Keys): Splice[] | undefined {
  const starts = list.items.map((item) => source.startOf(item, list));
  const [start, end] = rangeOf(list);
  if (list.flow) {
    const labels = starts.map((offset, index) => at(offset, `${source.inline(names[index])}: `));
    const pad = (offset: number): string => (/\s/.test(source.text[offset] ?? "") ? "" : " ");
    return [[end - 1, end, `${pad(end - 2)}}`], ...labels, [start, start + 1, `{${pad(start + 1)}`]];
  }
  const isIndented = source.indentAt(starts[0] ?? 0) !== source.indentAt(rangeOf(holder.key)[0]);
  const isBlock = (item: unknown): boolean => isCollection(item) && !item.flow;
  if (!isIndented && list.items.some(isBlock)) return undefined;
  return starts.map((dash, index) => {
    const below = isBlock(list.items[index]) ? `\n${source.indentAt(dash)} ` : "";
    return [dash, dash + 1, `${isIndented ? "" : "  "}${inlineYaml(names[index])}:${below}`];
  });
}

/** Text as a block under `|` or `>`, if that reads back as the same text. The comment beside the mark stays. */
function blockText(source: YamlSource, pair: Pair, path: Keys, value: string): Splice | undefined {
  const old = pair.value;
  if (!isScalar(old)) return undefined;
  const [start, end] = [rangeOf(old)[0], source.lineEnd(source.endOf(old))];
  const [, mark = "|", beside = source.text.slice(source.endOf(old), end), body] =
    /^([|>])[\d+-]*(.*)(?:\n([\s\S]*))?/.exec(source.text.slice(start, end)) ?? [];
  if (body === undefined && !value.includes("\n")) return undefined;
  const indent = /^ +(?=\S)/m.exec(body ?? "")?.[0] ?? `${source.indentAt(rangeOf(pair.key)[0])}  `;
  const lines = value.replace(/\n$/, "");
  // Folding reads each line end as a space, so a change to the value has the same place in the lines.
  const written = (body ?? "").replace(new RegExp(`^${indent}`, "gm"), "");
  const { from, to, insert } = differenceOf(String(old.value).replace(/\n$/, ""), lines);
  const candidates = [
    [mark, written.slice(0, from) + insert + written.slice(to)],
    ["|", lines],
  ].map(([style, text = ""]): Splice => {
    const header = `${style}${value.endsWith("\n") ? "" : "-"}${beside}`;
    return [start, end, `${header}\n${text.replace(/^(?=.)/gm, indent)}`];
  });
  const comments = (within: YamlSource): number => within.marksIn([0, within.text.length], "#").length;
  return candidates.find((splice) => {
    try {
      const changed = new YamlSource(spliced(source.text, [splice]));
      return changed.dataAt(path) === value && comments(changed) === comments(source);
    } catch {
      return false;
    }
  });
}

/** Writes an entry's value afresh. Any comments within the old value move to the lines above the entry. */
export function replacement(
  source: YamlSource,
  within: Collection,
  item: unknown,
  path: Keys,
  value: unknown,
): Splice[] {
  const pair = isPair(item) ? item : undefined;
  const old = pair ? pair.value : item;
  const block = pair && !within.flow && typeof value === "string" && blockText(source, pair, path, value);
  if (block) return [block];
  const entry = source.startOf(item, within);
  const end = source.endOf(item);
  const below = pair && !within.flow ? linesBelow(path, value, source.indentAt(entry)) : "";
  const isQuoted = isScalar(old) && old.type === "QUOTE_DOUBLE" && typeof value === "string";
  const inline = isQuoted ? JSON.stringify(value) : source.inline(value);
  const start = pair ? source.afterColon(pair) : Math.min(rangeOf(old)[0], end);
  const colon = pair && start === rangeOf(pair.key)[1] ? ":" : "";
  const gap =
    /^[ \u00a0]+(?=[^\s#])/.exec(source.text.slice(start, end))?.[0] ?? (pair || start === end ? " " : "");
  const splices: Splice[] = below
    ? [[start, source.lineEnd(end), source.text.slice(end, source.lineEnd(end)) + below]]
    : [[start, end, colon + gap + inline]];
  const comments = source.marksIn([start, end], "#");
  if (comments.length === 0) return splices;
  const line = source.lineStart(entry);
  const indent = /^ */.exec(source.text.slice(line))?.[0];
  return [...splices, at(line, comments.map(({ text }) => `${indent}${text}\n`).join(""))];
}
