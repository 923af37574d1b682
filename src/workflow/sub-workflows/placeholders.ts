import type { Params } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, pathReader } from "../../core/value-path.ts";
import { LIMITS } from "../limits.ts";
import type { Place } from "../place.ts";

/** `$${` is matched only so that it is passed over. The parameters' reader turns it into `${` later. */
const PLACEHOLDER = /\$\$\{|\$\{params\.([^.[}]*)([^}]*)\}/g;

/** The parameters that a value mentions, at any depth. */
export function paramsIn(value: unknown): string[] {
  if (typeof value === "string") return [...value.matchAll(PLACEHOLDER)].flatMap(([, name]) => name ?? []);
  return typeof value === "object" && value !== null ? Object.entries(value).flat().flatMap(paramsIn) : [];
}

/** Puts parameters in the place of each `${params.NAME}`. It bounds all that it makes, since nesting multiplies that. */
export class PlaceholderFiller {
  private values = 0;
  private characters = 0;

  /** `params` has a member for each parameter, which is `undefined` where it has no value. */
  fill(written: unknown, params: Params, place: Place): unknown {
    const filled = this.fillWithin(written, params, place);
    this.measure(filled, place, 0);
    return filled;
  }

  private fillWithin(value: unknown, params: Params, place: Place): unknown {
    if (typeof value === "string") return this.fillText(value, params, place, true);
    if (Array.isArray(value)) {
      const items = value.map((item, index) => this.fillWithin(item, params, place.at(index)));
      return items.filter((item) => item !== undefined);
    }
    if (!isRecord(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
    const entries = Object.entries(value).map(([key, item]) => [
      this.fillText(key, params, place.at(key), false),
      this.fillWithin(item, params, place.at(key)),
    ]);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }

  /** A placeholder that is the whole of a value keeps its parameter's type. */
  private fillText(text: string, params: Params, place: Place, keepsType: boolean): unknown {
    const lookUp = (name: string, path: string): unknown => {
      if (Object.hasOwn(params, name)) return path ? pathReader(path)(params[name]) : params[name];
      place.report(`Unknown parameter "${name}".`, suggest(name, Object.keys(params)));
      return null;
    };
    const [first] = text.matchAll(PLACEHOLDER);
    if (keepsType && first?.[0] === text && first[1] !== undefined) return lookUp(first[1], first[2] ?? "");
    let length = 0;
    return text.replace(PLACEHOLDER, (placeholder, name: string | undefined, path: string) => {
      if (name === undefined) return placeholder;
      const value = lookUp(name, path);
      if (value === undefined)
        place.report(`${placeholder} has no value.`, 'Give it one in "with", or a default.');
      const part = typeof value === "string" ? value : (JSON.stringify(value) ?? "");
      length += part.length;
      if (length > LIMITS.fileBytes) this.refuse(place);
      return part;
    });
  }

  private measure(value: unknown, place: Place, depth: number): void {
    if (typeof value === "string") this.characters += value.length;
    if (++this.values > LIMITS.values || this.characters > LIMITS.fileBytes || depth > LIMITS.nesting)
      this.refuse(place);
    if (typeof value !== "object" || value === null) return;
    for (const [key, item] of Object.entries(value)) {
      this.characters += key.length;
      this.measure(item, place, depth + 1);
    }
  }

  private refuse(place: Place): void {
    place.reportKey(
      "With its sub-workflows spelled out, the workflow is larger or deeper than a workflow may be.",
      "Move bulky data to a file of its own.",
    );
    place.mistakes.throwIfAny();
  }
}
