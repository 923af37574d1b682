import { isAlias, isScalar, parseDocument, visit } from "yaml";
import { MistakeError } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import { HIDDEN, hidePasswords } from "../../core/redact.ts";

const STAND_IN = /•••(\d+)•••/g;
const ADDRESS = /:\/\/[^\s"']+/g;
const ONLY_VARIABLE = /^\$\{\w+\}$/;
/** Blanking out shorter text would wreck messages, and hide little. */
const SHORTEST_SCRUBBED = 4;

function countStandIns(text: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const standIn of text.match(STAND_IN) ?? []) counts.set(standIn, (counts.get(standIn) ?? 0) + 1);
  return counts;
}

/** Keeps secrets from the page: those written in the file, and the values of its variables. */
export class Secrets {
  private readonly paramNames = new Set<string>();
  /** As they stand in the file, quotes included. A stand-in holds an index into this. */
  private readonly sources: string[] = [];
  private readonly numbers = new Map<string, number>();
  private readonly replacements = new Map<string, string>();

  learnOperator({ params = {} }: Operator): void {
    for (const [name, spec] of Object.entries(params)) if (spec.secret) this.paramNames.add(name);
  }

  learnValue(value: string | undefined, shownAs: string): void {
    if (value && value.length >= SHORTEST_SCRUBBED) this.replacements.set(value, shownAs);
  }

  /** Puts a stand-in, which `reveal` undoes, for each secret parameter and each password in a URL. */
  readonly hide = (text: string): string => {
    let hidden = "";
    let reached = 0;
    for (const [start, end, value] of this.secretRanges(text)) {
      hidden += text.slice(reached, start) + this.standInFor(text.slice(start, end), value);
      reached = end;
    }
    return (hidden + text.slice(reached)).replace(ADDRESS, (address) => this.hideInAddress(address));
  };

  /**
   * For a draft that is saved to disk. If a stand-in has been moved, all secrets are left out, since that one would
   * show when the draft is restored.
   */
  readonly revealIfSafe = (hidden: string): string => {
    try {
      return this.reveal(hidden);
    } catch {
      return hidden.replace(STAND_IN, HIDDEN);
    }
  };

  /** Refuses a stand-in that has been moved to where its secret would show. */
  reveal(hidden: string): string {
    const text = hidden.replace(STAND_IN, (standIn, index) => this.sources[Number(index) - 1] ?? standIn);
    if (text === hidden) return text;
    const again = countStandIns(this.hide(text));
    const [moved] = [...countStandIns(hidden)].find(([each, count]) => (again.get(each) ?? 0) < count) ?? [];
    if (moved === undefined) return text;
    throw new MistakeError({
      message: `${moved} stands for a secret, which cannot be moved or edited in part.`,
      hint: "Type the whole value afresh.",
    });
  }

  /** For messages and values. */
  readonly scrub = (text: string): string => {
    let scrubbed = text;
    for (const [value, shownAs] of this.replacements) scrubbed = scrubbed.replaceAll(value, () => shownAs);
    return hidePasswords(scrubbed);
  };

  private standInFor(source: string, value: string): string {
    if (!this.numbers.has(source)) this.numbers.set(source, this.sources.push(source));
    this.learnValue(value, HIDDEN);
    return `•••${this.numbers.get(source)}•••`;
  }

  private hideInAddress(address: string): string {
    const pieces = hidePasswords(address).split(HIDDEN);
    if (pieces.length === 1) return address;
    const [head, tail] = [pieces[0] as string, pieces.at(-1) as string];
    const secret = address.slice(head.length, address.length - tail.length);
    return ONLY_VARIABLE.test(secret) ? address : head + this.standInFor(secret, secret) + tail;
  }

  /** By the parameter's name alone, so that a file with mistakes gives nothing away either. */
  private secretRanges(text: string): [start: number, end: number, value: string][] {
    if (![...this.paramNames].some((name) => text.includes(name))) return [];
    // A workflow may be spaced with no-break spaces, which YAML takes for letters.
    const document = parseDocument(text.replaceAll("\u00a0", " "), { uniqueKeys: false });
    const ranges = new Map<number, [number, number, string]>();
    // The library would search the whole document for each alias.
    const anchored = new Map<string, unknown>();
    visit(document, {
      Value: (_, node) => void (node.anchor && anchored.set(node.anchor, node)),
      Pair: (_, { key, value }) => {
        if (!isScalar(key) || !this.paramNames.has(String(key.value))) return;
        const secret = isAlias(value) ? anchored.get(value.source) : value;
        if (!isScalar(secret) || !secret.range || secret.value === null) return;
        const [start, end] = secret.range;
        const written = String(secret.value);
        if (ONLY_VARIABLE.test(written)) return;
        ranges.set(start, [start, start + text.slice(start, end).trimEnd().length, written]);
      },
    });
    return [...ranges.values()].sort(([a], [b]) => a - b);
  }
}
