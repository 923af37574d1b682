import {
  type Alias,
  CST,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  type Node,
  type Pair,
  visit,
  type YAMLMap,
  type YAMLSeq,
} from "yaml";
import { ownMember } from "../../src/core/value-path.ts";
import { parseWorkflow } from "../../src/workflow/parse.ts";
import { readSyntax } from "../../src/workflow/syntax.ts";
import { inlineYaml, type Keys } from "./yaml-text.ts";

export type Range = readonly [start: number, end: number];
export type Collection = YAMLMap | YAMLSeq;

/** An anchored value, and the aliases that stand for it. */
export interface Shared {
  readonly anchored: Node;
  readonly aliases: Alias[];
}

export function rangeOf(node: unknown): Range {
  return (node as { range?: [number, number] } | null)?.range ?? [0, 0];
}

export function keyOf(pair: Pair): string | undefined {
  return isScalar(pair.key) ? pair.key.source : undefined;
}

export function pairIn(map: unknown, key: string | undefined): Pair | undefined {
  return isMap(map) ? map.items.find((pair) => keyOf(pair) === key) : undefined;
}

/** A workflow's text, and where each thing stands in it. Throws a `MistakeError` where the syntax is broken. */
export class YamlSource {
  readonly text: string;
  readonly root: unknown;
  readonly data: unknown;
  /** Spells a value on one line, as JSON if the file is that. */
  readonly inline: (value: unknown) => string;
  private marks: { offset: number; text: string }[] | undefined;

  constructor(text: string) {
    this.text = text;
    this.data = parseWorkflow(text, "").definition;
    this.root = readSyntax(text, "").contents;
    this.inline = isMap(this.root) && this.root.flow ? JSON.stringify : inlineYaml;
  }

  dataAt(path: Keys): unknown {
    return path.reduce(ownMember, this.data);
  }

  pairAt(path: Keys): Pair | undefined {
    const child = (node: unknown, key: string): unknown =>
      isSeq(node) ? node.items[Number(key)] : pairIn(node, key)?.value;
    return pairIn(path.slice(0, -1).reduce(child, this.root), path.at(-1));
  }

  /** The comments, commas, colons, dashes and anchors within a range that start with a character. */
  marksIn([start, end]: Range, first: string): { offset: number; text: string }[] {
    this.marks ??= this.lex();
    return this.marks.filter(({ offset, text }) => offset >= start && offset < end && text[0] === first);
  }

  /** Each anchor that has aliases, which come in the order of the text. */
  shared(): Shared[] {
    const all: Shared[] = [];
    const latest = new Map<string, Shared>();
    if (!this.text.includes("&")) return all;
    visit(this.root as Node, {
      Node(_, node) {
        if (isAlias(node)) latest.get(node.source)?.aliases.push(node);
        else if (node.anchor) {
          all.push({ anchored: node, aliases: [] });
          latest.set(node.anchor, all.at(-1) as Shared);
        }
      },
    });
    return all.filter(({ aliases }) => aliases.length > 0);
  }

  /** Where the `&` of an anchored node is. */
  anchorOf(node: Node): number {
    const marks = this.marksIn([0, rangeOf(node)[0]], "&");
    return marks.findLast(({ text }) => text === `&${node.anchor}`)?.offset ?? rangeOf(node)[0];
  }

  /** Where an entry starts: at its key, its dash, or else its anchor or value. */
  startOf(item: unknown, within: Collection): number {
    if (isPair(item)) return rangeOf(item.key)[0];
    const start = isNode(item) && !isAlias(item) && item.anchor ? this.anchorOf(item) : rangeOf(item)[0];
    return within.flow ? start : (this.marksIn([0, start], "-").at(-1)?.offset ?? start);
  }

  /** Where the last character that is neither space nor comment ends. */
  endOf(node: unknown): number {
    if (isCollection(node) && !node.flow) return this.endOf(node.items.at(-1));
    if (!isPair(node)) return this.text.slice(0, rangeOf(node)[1]).trimEnd().length;
    const [start, end] = rangeOf(node.value);
    return start < end ? this.endOf(node.value) : this.afterColon(node);
  }

  /** Just past a key's colon, and past the anchor if one follows. */
  afterColon(pair: Pair): number {
    const keyEnd = rangeOf(pair.key)[1];
    return keyEnd + (/^\s*:(?:[^\S\n]+&[^\s,[\]{}]+)?/.exec(this.text.slice(keyEnd))?.[0].length ?? 0);
  }

  lineStart(offset: number): number {
    return this.text.slice(0, offset).lastIndexOf("\n") + 1;
  }

  lineEnd(offset: number): number {
    const end = this.text.indexOf("\n", offset);
    return end < 0 ? this.text.length : end;
  }

  /** As many spaces as there are characters before this one on its line. */
  indentAt(offset: number): string {
    return " ".repeat(offset - this.lineStart(offset));
  }

  startsLine(offset: number): boolean {
    return this.text.slice(this.lineStart(offset), offset).trim() === "";
  }

  /** The start of the comment lines that stand directly above an entry, or else of its own line. */
  headingStart(offset: number): number {
    let start = this.lineStart(offset);
    for (const comment of this.marksIn([0, start], "#").toReversed()) {
      const isAbove = this.lineEnd(comment.offset) + 1 === start && this.startsLine(comment.offset);
      if (!isAbove || this.indentAt(comment.offset) !== this.indentAt(offset)) break;
      start = this.lineStart(comment.offset);
    }
    return start;
  }

  private lex(): { offset: number; text: string }[] {
    const marks = [];
    let offset = 0;
    let isScalarNext = false;
    for (const text of new Lexer().lex(this.text.replaceAll("\u00a0", " "))) {
      if (!isScalarNext && /^(?:[#&]|[,-]$)/.test(text)) marks.push({ offset, text });
      isScalarNext = text === CST.SCALAR;
      if (!isScalarNext && text !== CST.DOCUMENT && text !== CST.FLOW_END) offset += text.length;
    }
    return marks;
  }
}
