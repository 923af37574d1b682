import { KINDS } from "../core/kinds.ts";
import type { Operator } from "../core/operator.ts";
import { isRecord } from "../core/value-path.ts";
import { PARAM_TYPES } from "./keys.ts";
import { describe } from "./read.ts";

const HOOKS = [
  "check",
  "ports",
  "rules",
  "compare",
  "access",
  "accepts",
  "timing",
  "read",
  "listen",
  "standby",
  "onResume",
  "open",
  "onTimer",
  "onEnd",
  "close",
];

/** So that one function is one operator, however often it is named. */
const wrapped = new WeakMap<object, Operator>();

export function isParamType(type: unknown): boolean {
  if (!isRecord(type) || !PARAM_TYPES.some((name) => name === type.type)) return false;
  if (type.type === "choice") return Array.isArray(type.choices);
  return type.type === "list" || type.type === "map" ? isParamType(type.of) : true;
}

/** Calling either of these does not give a result. */
function flawOfFunction(process: unknown): string | undefined {
  if (/GeneratorFunction/.test(Object.prototype.toString.call(process))) {
    return "it is a generator. Write a plain function, which calls context.emit for each result";
  }
  const isClass = /^class\b(?!\s*\()/.test(Function.prototype.toString.call(process));
  return isClass ? "it is a class. Write a function, and keep its data in context.state" : undefined;
}

function flawOf(spec: Record<string, unknown>): string | undefined {
  if (spec.role === "sensor") {
    if (!spec.read && !spec.listen) return 'it is a sensor with neither "read" nor "listen"';
  } else if (![undefined, "filter", "actuator"].includes(spec.role as string)) {
    return `its role is ${describe(spec.role)}, and not sensor, filter or actuator`;
  } else if (typeof spec.process !== "function") return 'it has no function "process"';
  const flaw = spec.role === "sensor" ? undefined : flawOfFunction(spec.process);
  if (flaw) return flaw;
  const hook = HOOKS.find((name) => spec[name] !== undefined && typeof spec[name] !== "function");
  if (hook) return `its "${hook}" is not a function`;
  const kinds: unknown[] = [undefined, ...KINDS];
  if (!kinds.includes(spec.input)) return `its input is not one of ${KINDS.join(", ")}`;
  if (![...kinds, "input"].includes(spec.output))
    return `its output is not one of ${KINDS.join(", ")}, input`;
  if (spec.params !== undefined && !isRecord(spec.params)) return 'its "params" is not a map';
  const [param] = Object.entries(spec.params ?? {}).find(([, type]) => !isParamType(type)) ?? [];
  return (
    param &&
    `its parameter "${param}" needs a "type" among ${PARAM_TYPES.join(", ")}, with any "choices" or "of"`
  );
}

/** Takes what a module exports or a program gives. Text in place of an operator says why it is none. */
export function toOperator(given: unknown): Operator | string {
  if (typeof given === "function") {
    if (!wrapped.has(given)) wrapped.set(given, { process: given } as Operator);
    return flawOfFunction(given) ?? (wrapped.get(given) as Operator);
  }
  if (!isRecord(given)) return `it is ${describe(given)}`;
  return flawOf(given) ?? (given as unknown as Operator);
}
