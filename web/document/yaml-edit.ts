import { isCollection, isMap, isPair, isScalar, type Pair, stringify, type YAMLMap } from "yaml";
import { isRecord, ownMember } from "../../src/core/value-path.ts";
import { parseWorkflow } from "../../src/workflow/parse.ts";
import { readSyntax } from "../../src/workflow/syntax.ts";

/** Edits YAML or JSON by splicing its text, so that all else stays as it was written. */

export type Keys = readonly string[];

/** `undefined` removes the entry. */
export type Change = readonly [path: Keys, value: unknown];

type Splice = readonly [start: number, end: number, text: string];

function rangeOf(node: unknown): readonly [number, number] {
  return (node as { range?: [number, number] } | null)?.range ?? [0, 0];
}

function withMember(container: unknown, [key, ...rest]: Keys, value: unknown): unknown {
  if (key === undefined) return value;
  const members = new Map(Object.entries(isRecord(container) ? container : {}));
  const member = withMember(members.get(key), rest, value);
  if (member === undefined) members.delete(key);
  else members.set(key, member);
  return Object.fromEntries(members);
}

/** Whether a map here is best written with a line for each entry. */
function isSpacious(path: Keys): boolean {
  return path.length <= 1 || (path[0] === "nodes" && (path.length === 2 || path.at(-1) === "behaviors"));
}

export function inlineYaml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inlineYaml).join(", ")}]`;
  if (isRecord(value)) {
    const members = Object.entries(value).map(([key, member]) => `${inlineYaml(key)}: ${inlineYaml(member)}`);
    return members.length > 0 ? `{ ${members.join(", ")} }` : "{}";
  }
  const staysPlain =
    typeof value === "string" &&
    !/[,[\]{}\n]/.test(value) &&
    stringify(value, { lineWidth: 0 }) === `${value}\n`;
  return staysPlain ? value : JSON.stringify(value);
}

class Source {
  private readonly text: string;
  private readonly root: unknown;
  private readonly data: unknown;
  private readonly inline: (value: unknown) => string;

  constructor(text: string) {
    this.text = text;
    this.data = parseWorkflow(text, "").definition;
    this.root = readSyntax(text, "").contents;
    this.inline = isMap(this.root) && this.root.flow ? JSON.stringify : inlineYaml;
  }

  splice([path, value]: Change): Splice | undefined {
    if (JSON.stringify(path.reduce(ownMember, this.data)) === JSON.stringify(value)) return undefined;
    if (!isMap(this.root)) {
      const lead = /(?:^|\n)$/.test(this.text) ? "" : "\n";
      const entry = this.blockEntry(path.slice(0, 1), withMember(undefined, path.slice(1), value), "");
      return [this.text.length, this.text.length, `${lead}${entry}\n`];
    }
    let map: YAMLMap = this.root;
    for (let depth = 1; ; depth++) {
      const here = path.slice(0, depth);
      const pair = pairIn(map, here.at(-1));
      if (depth < path.length && isMap(pair?.value) && pair.value.items.length > 0) {
        map = pair.value;
        continue;
      }
      // What an alias or a merge brought here is spelled out, so that its other uses do not change.
      const member = withMember(here.reduce(ownMember, this.data), path.slice(depth), value);
      if (member === undefined) return pair && this.remove(map, pair, here);
      return pair ? this.replace(map, pair, here, member) : this.insert(map, here, member);
    }
  }

  rename(path: Keys, name: string): Splice | undefined {
    const pair = path.reduce<Pair | undefined>((at, key) => pairIn(at?.value, key), {
      value: this.root,
    } as Pair);
    return pair && [rangeOf(pair.key)[0], rangeOf(pair.key)[1], this.inline(name)];
  }

  private blockEntry(path: Keys, value: unknown, indent: string): string {
    return `${indent}${inlineYaml(path.at(-1))}:${this.afterColon(path, value, indent)}`;
  }

  private afterColon(path: Keys, value: unknown, indent: string): string {
    const members = isRecord(value) && isSpacious(path) ? Object.entries(value) : [];
    const lines = members.map(
      ([key, member]) => `\n${this.blockEntry([...path, key], member, `${indent}  `)}`,
    );
    return lines.join("") || ` ${inlineYaml(value)}`;
  }

  private replace(map: YAMLMap, pair: Pair, path: Keys, value: unknown): Splice {
    const [start, end] = [rangeOf(pair.value)[0], this.endOf(pair)];
    const isBlock = isCollection(pair.value) ? !pair.value.flow : /^[|>]/.test(this.text.slice(start, end));
    const opensUp = !map.flow && isRecord(value) && isSpacious(path);
    if (pair.value && start < end && !isBlock && !opensUp) return [start, end, this.inline(value)];
    const written = map.flow ? ` ${this.inline(value)}` : this.afterColon(path, value, this.indentOf(pair));
    return [rangeOf(pair.key)[1], end, `:${written}`];
  }

  private insert(map: YAMLMap, path: Keys, value: unknown): Splice {
    const last = map.items.at(-1);
    const entry = `${this.inline(path.at(-1))}: ${this.inline(value)}`;
    if (!last) return [rangeOf(map)[0], rangeOf(map)[1], `{ ${entry} }`];
    const end = this.endOf(last);
    const indent = this.indentOf(last);
    if (map.flow) return [end, end, /^\s*$/.test(indent) ? `,\n${indent}${entry}` : `, ${entry}`];
    const followsBlankLine = this.text.slice(0, this.lineStart(last)).endsWith("\n\n");
    const gap = followsBlankLine && isSpacious(path) ? "\n\n" : "\n";
    return [this.lineEnd(end), this.lineEnd(end), gap + this.blockEntry(path, value, indent)];
  }

  private remove(map: YAMLMap, pair: Pair, path: Keys): Splice | undefined {
    if (map.items.length === 1 && path.length > 1) {
      const parent = path.slice(0, -1);
      return this.splice([
        parent,
        parent[0] === "nodes" && [1, 2, 4].includes(parent.length) ? {} : undefined,
      ]);
    }
    if (!map.flow) {
      const [start, end] = [this.lineStart(pair), this.lineEnd(this.endOf(pair)) + 1];
      const leavesTwoBlanks = this.text.slice(0, start).endsWith("\n\n") && (this.text[end] ?? "\n") === "\n";
      return [leavesTwoBlanks ? start - 1 : start, end, ""];
    }
    const index = map.items.indexOf(pair);
    const [before, after] = [map.items[index - 1], map.items[index + 1]];
    if (after) return [rangeOf(pair.key)[0], rangeOf(after.key)[0], ""];
    return [before ? this.endOf(before) : rangeOf(pair.key)[0], this.endOf(pair), ""];
  }

  /** Where the last character that is neither space nor comment ends. */
  private endOf(node: unknown): number {
    if (isCollection(node) && !node.flow) return this.endOf(node.items.at(-1));
    if (!isPair(node)) return this.text.slice(0, rangeOf(node)[1]).trimEnd().length;
    const [start, end] = rangeOf(node.value);
    if (start < end) return this.endOf(node.value);
    const keyEnd = rangeOf(node.key)[1];
    return keyEnd + (/^ *:/.exec(this.text.slice(keyEnd))?.[0].length ?? 0);
  }

  private lineStart(pair: Pair): number {
    return this.text.slice(0, rangeOf(pair.key)[0]).lastIndexOf("\n") + 1;
  }

  private lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  private indentOf(pair: Pair): string {
    return this.text.slice(this.lineStart(pair), rangeOf(pair.key)[0]);
  }
}

function pairIn(map: unknown, key: string | undefined): Pair | undefined {
  return isMap(map) ? map.items.find((pair) => isScalar(pair.key) && pair.key.source === key) : undefined;
}

function spliced(text: string, splices: readonly (Splice | undefined)[]): string {
  return splices
    .filter((splice) => splice !== undefined)
    .sort(([a], [b]) => b - a)
    .reduce((edited, [start, end, inserted]) => edited.slice(0, start) + inserted + edited.slice(end), text);
}

/** Changes that are made in one call must each be in a map of its own. */
export function edit(text: string, ...changes: readonly Change[]): string {
  const source = new Source(text);
  return spliced(
    text,
    changes.map((change) => source.splice(change)),
  );
}

export function renameKey(text: string, path: Keys, name: string): string {
  return spliced(text, [new Source(text).rename(path, name)]);
}
