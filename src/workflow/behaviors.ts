import type { Rules } from "../core/behavior.ts";
import { messageOf } from "../core/errors.ts";
import type { Operator } from "../core/operator.ts";
import type { Params } from "../core/params.ts";
import { suggest } from "../core/suggest.ts";
import { ownMember } from "../core/value-path.ts";
import type { Behavior } from "./graph.ts";
import { BEHAVIOR_KEYS, isAnnotation } from "./keys.ts";
import { completeParams, type ParamScope, readParams } from "./params.ts";
import { Place } from "./place.ts";
import { describe, present, readKeys, readMap, readText } from "./read.ts";
import { readRules } from "./rules.ts";

export interface NodeBehaviors {
  readonly behaviors: readonly Behavior[];
  readonly pin: string | undefined;
  /** Whether every behavior's parameters are right, so that the operator may be asked about them. */
  readonly sound: boolean;
}

/** A behavior before the node's parameters and the defaults are joined to it. */
interface Variant {
  readonly name?: string;
  readonly params: Params;
  readonly rules: Rules;
  /** Absent on one that the file does not declare. */
  readonly place?: Place;
}

type ReadWith = (value: unknown, place: Place) => Params;

/** An operator's hooks may be users' code, and so may throw. */
export function askOperator<T>(place: Place, hook: string, ask: () => T): T | undefined {
  try {
    return ask();
  } catch (error) {
    return place
      .at("use")
      .report(`The operator's "${hook}" failed: ${messageOf(error)}`, "Mend it in the operator.");
  }
}

function readVariants(value: unknown, place: Place, readWith: ReadWith): Variant[] {
  const entries = Object.entries(readMap(value, place, "{ fine: { precision: 0.9 } }") ?? {}).filter(
    ([name, entry]) =>
      !isAnnotation(name) || Object.keys(BEHAVIOR_KEYS).some((key) => ownMember(entry, key) !== undefined),
  );
  return entries.map(([name, entry]) => {
    const at = place.at(name);
    const written = readKeys(entry, at, BEHAVIOR_KEYS) ?? {};
    return { name, params: readWith(written.with, at.at("with")), rules: readRules(written, at), place: at };
  });
}

function difference(a: unknown, b: unknown): number {
  if (typeof a !== "number" || typeof b !== "number") return JSON.stringify(a) === JSON.stringify(b) ? 0 : 1;
  return a === b ? 0 : Math.abs(a - b) / (Math.abs(a) + Math.abs(b));
}

/** Where the node sets all that its operator's behaviors vary, they would all run alike: the likest one is kept. */
function keepDistinct(
  variants: Variant[],
  own: Params,
  defaults: Params,
  pin: string | undefined,
): Variant[] {
  const varied = [...new Set(variants.flatMap(({ params }) => Object.keys(params)))].filter((name) =>
    variants.some(({ params }) => difference(params[name], variants[0]?.params[name]) > 0),
  );
  if (varied.length === 0 || !varied.every((name) => Object.hasOwn(own, name))) return variants;
  const distance = ({ name, params }: Variant): number =>
    name === pin
      ? -1
      : varied.reduce((sum, key) => sum + difference(own[key], params[key] ?? defaults[key]), 0);
  return [variants.reduce((best, variant) => (distance(variant) < distance(best) ? variant : best))];
}

/** Reads a node's `with`, `behaviors` and `pin`. `known` is false where its operator could not be had. */
export function readBehaviors(
  written: { with?: unknown; behaviors?: unknown; pin?: unknown },
  place: Place,
  operator: Operator | undefined,
  known: boolean,
  scope: ParamScope | undefined,
): NodeBehaviors {
  const { mistakes } = place;
  const specs = operator?.params;
  let sound = true;
  const watch = (read: () => Params): Params => {
    const reportsBefore = mistakes.reports;
    const params = read();
    sound &&= mistakes.reports === reportsBefore;
    return params;
  };
  const readWith: ReadWith = (value, at) =>
    watch(() => {
      const map = readMap(value, at, "{ name: value }") ?? {};
      return scope ? readParams(map, specs, at, scope) : map;
    });

  const own = readWith(written.with, place.at("with"));
  const pin = readText(written.pin, place.at("pin"));
  let variants = readVariants(written.behaviors, place.at("behaviors"), readWith);
  if (variants.length === 0 && operator?.behaviors) {
    const atUse = new Place(mistakes, () => place.at("use").location, ["behaviors"]);
    variants = readVariants(operator.behaviors, atUse, readWith).map(({ place: _, ...variant }) => variant);
  }
  const names = variants.flatMap(({ name }) => name ?? []);
  if (pin !== undefined && !names.includes(pin) && (known || names.length > 0)) {
    place.at("pin").report(`Unknown behavior ${describe(pin)}.`, suggest(pin, names));
  }
  if (variants.length === 0) variants = [{ params: {}, rules: {} }];
  else if (!variants[0]?.place) {
    const defaults = Object.fromEntries(
      Object.entries(specs ?? {}).map(([name, spec]) => [name, spec.default]),
    );
    variants = keepDistinct(variants, own, defaults, pin);
  }

  const behaviors = variants.map((variant): Behavior => {
    const given = variant.place ? { ...own, ...variant.params } : { ...variant.params, ...own };
    const params = watch(() => completeParams(given, specs, place.at("with"), scope ?? {}));
    const found = sound ? askOperator(place, "check", () => [...(operator?.check?.(params) ?? [])]) : [];
    for (const { param, message, hint } of found ?? []) {
      // An operator may point within a parameter, as in `routes.hot`.
      const steps = String(param).split(".");
      const owner =
        variant.place && Object.hasOwn(variant.params, steps[0] as string) ? variant.place : place;
      steps.reduce((at, step) => at.at(step), owner.at("with")).report(message, hint);
    }
    sound &&= found?.length === 0;
    const implied = sound ? askOperator(place, "rules", () => operator?.rules?.(params)) : undefined;
    const rules = { ...present(implied ?? {}), ...variant.rules };
    return present({ name: variant.name, params, rules, location: (variant.place ?? place).location });
  });
  return { behaviors, pin, sound };
}
