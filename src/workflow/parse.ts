import { isAlias, isMap, isScalar, isSeq, type Scalar, type YAMLMap } from "yaml";
import { type Diagnostic, type Location, MistakeError } from "../core/errors.ts";
import { isRecord, ownMember, setMember } from "../core/value-path.ts";
import { LIMITS } from "./limits.ts";
import type { Locator } from "./place.ts";
import { GENERAL_HINT, readSyntax, TOO_DEEP } from "./syntax.ts";

export interface ParsedWorkflow {
  /** Plain data, not yet checked. */
  readonly definition: unknown;
  readonly locate: Locator;
  /** Those that left the rest readable, such as a repeated key. `checkWorkflow` reports them with its own. */
  readonly mistakes: readonly Diagnostic[];
  readonly warnings?: readonly Diagnostic[];
}

interface Offsets {
  readonly key: number;
  readonly value: number;
  readonly isRespelt: boolean;
}

function offsetOf(node: unknown): number | undefined {
  return (node as { range?: readonly number[] } | null)?.range?.[0];
}

/** Digits that a number would lose, as in `007` or a long serial number, stay text. */
function scalarValue({ value, source = "" }: Scalar): unknown {
  const losesDigits = /^0\d+$/.test(source) || (/^-?\d+$/.test(source) && !Number.isSafeInteger(value));
  return typeof value === "number" && losesDigits ? source : value;
}

function isRespelt(node: unknown): boolean {
  if (!isScalar(node)) return false;
  const value = scalarValue(node);
  return (typeof value === "number" || typeof value === "boolean") && String(value) !== node.source;
}

/** Turns YAML's tree into plain data, and remembers where each entry stood. */
class Converter {
  readonly offsets = new Map<unknown, Map<string, Offsets>>();
  readonly mistakes: Diagnostic[] = [];
  private readonly anchors = new Map<string, { value: unknown; values: number; height: number }>();
  private readonly locationAt: (offset: number) => Location;
  private values = 0;
  private deepest = 0;

  constructor(locationAt: (offset: number) => Location) {
    this.locationAt = locationAt;
  }

  convert(node: unknown, depth: number): unknown {
    if (isAlias(node)) {
      const anchor = this.anchors.get(node.source);
      if (!anchor) {
        const hint = `Define &${node.source} earlier, or put quotes around text that starts with "*".`;
        throw new MistakeError(
          this.mistakeAt(node, `The alias *${node.source} has no anchor before it.`, hint),
        );
      }
      this.count(node, anchor.values, depth + anchor.height);
      return anchor.value;
    }
    const [valuesBefore, deepestBefore] = [this.values, this.deepest];
    this.deepest = 0;
    this.count(node, 1, depth);
    const value = this.convertContents(node, depth);
    const name = (node as { anchor?: string } | null)?.anchor;
    if (name)
      this.anchors.set(name, { value, values: this.values - valuesBefore, height: this.deepest - depth });
    this.deepest = Math.max(this.deepest, deepestBefore);
    return value;
  }

  private convertContents(node: unknown, depth: number): unknown {
    if (isMap(node)) return this.convertMap(node, depth);
    if (!isSeq(node)) return isScalar(node) ? scalarValue(node) : null;
    const offsets = new Map<string, Offsets>();
    const list = node.items.map((item, index) => {
      const offset = offsetOf(item) ?? offsetOf(node) ?? 0;
      offsets.set(String(index), { key: offset, value: offset, isRespelt: isRespelt(item) });
      return this.convert(item, depth + 1);
    });
    this.offsets.set(list, offsets);
    return list;
  }

  private convertMap(node: YAMLMap, depth: number): unknown {
    const record: Record<string, unknown> = {};
    const offsets = new Map<string, Offsets>();
    const ownKeys = new Set<string>();
    for (const pair of node.items) {
      if (!isScalar(pair.key)) {
        this.mistakes.push(this.mistakeAt(pair.key ?? node, "A key must be plain text.", GENERAL_HINT));
        continue;
      }
      const name = pair.key.source ?? String(pair.key.value);
      const value = this.convert(pair.value, depth + 1);
      if (name === "<<" && [value].flat().every(isRecord)) {
        for (const merged of [value].flat()) this.merge(merged, record, offsets);
      } else if (ownKeys.has(name)) {
        const { line } = this.locationAt(offsets.get(name)?.key ?? 0);
        const hint = `It is first given on line ${line}. Rename or remove one of them.`;
        this.mistakes.push(this.mistakeAt(pair.key, `The key "${name}" is given twice.`, hint));
      } else {
        const key = offsetOf(pair.key) ?? 0;
        ownKeys.add(name);
        setMember(record, name, value);
        offsets.set(name, {
          key,
          value: value === null ? key : (offsetOf(pair.value) ?? key),
          isRespelt: isRespelt(pair.value),
        });
      }
    }
    this.offsets.set(record, offsets);
    return record;
  }

  private merge(source: unknown, record: Record<string, unknown>, offsets: Map<string, Offsets>): void {
    for (const [name, place] of this.offsets.get(source) ?? []) {
      if (offsets.has(name)) continue;
      setMember(record, name, ownMember(source, name));
      offsets.set(name, place);
    }
  }

  private count(node: unknown, values: number, depth: number): void {
    this.values += values;
    this.deepest = Math.max(this.deepest, depth);
    if (depth > LIMITS.nesting) throw new MistakeError(this.mistakeAt(node, TOO_DEEP, "Flatten it."));
    if (this.values > LIMITS.values) {
      const message = `With its aliases spelled out, the workflow holds more than ${LIMITS.values} values.`;
      throw new MistakeError(this.mistakeAt(node, message, "Move bulky data to a file of its own."));
    }
  }

  private mistakeAt(node: unknown, message: string, hint: string): Diagnostic {
    return { message, hint, location: this.locationAt(offsetOf(node) ?? 0) };
  }
}

/** Reads YAML or JSON. It throws a `MistakeError` where the syntax is broken. */
export function parseWorkflow(text: string, file: string): ParsedWorkflow {
  const { contents, locationAt } = readSyntax(text, file);
  const converter = new Converter(locationAt);
  const definition = converter.convert(contents, 0);
  const locate: Locator = (path, part) => {
    let value = definition;
    let found: Offsets | undefined;
    for (const step of path) {
      const offsets = converter.offsets.get(value)?.get(String(step));
      if (!offsets) return locationAt(found?.key ?? offsetOf(contents) ?? 0);
      found = offsets;
      value = ownMember(value, String(step));
    }
    if (part === "spelling") return { ...locationAt(found?.value ?? 0), isRespelt: found?.isRespelt };
    return locationAt(found?.[part] ?? offsetOf(contents) ?? 0);
  };
  return { definition, locate, mistakes: converter.mistakes };
}
