import type { NodeContext } from "../../core/context.ts";
import type { Kind } from "../../core/kinds.ts";
import type { ParamMistake } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, pathReader } from "../../core/value-path.ts";
import { isList, nameType, numberFrom } from "../expression/values.ts";

/** Gives `undefined` once it has dropped the object and said why. */
export type Reader = (value: unknown, context: Pick<NodeContext, "drop">) => unknown;

export const PATH_PARAM = {
  type: "string",
  summary: "The member to read, such as `temperature` or `args.0`. The whole value if absent.",
} as const;

export function readerFor(path: string | undefined): Reader {
  if (path === undefined) return (value) => value;
  const read = pathReader(path);
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  const leadingParts = steps.map((_, count) => pathReader(steps.slice(0, count).join(".")));
  return (value, context) => {
    const member = read(value);
    if (member !== undefined) return member;
    const depth = leadingParts.findLastIndex((part) => part(value) !== undefined);
    const holder = leadingParts[depth]?.(value);
    // An optional input with no match, or a frame with no blobs, is no reading rather than a mistake.
    if (holder === null || (isList(holder) && /^\d+$/.test(steps[depth] as string))) return null;
    const hint = isRecord(holder)
      ? suggest(steps[depth] as string, Object.keys(holder))
      : `It reaches ${nameType(holder)}.`;
    context.drop("missing", `The value has no "${path}". ${hint}`);
    return undefined;
  };
}

export function openReader({ params }: NodeContext<{ readonly path: string | undefined }>): Reader {
  return readerFor(params.path);
}

export function acceptsNumbers({ path }: { readonly path: string | undefined }): readonly Kind[] {
  return path === undefined ? ["number", "boolean", "text"] : ["record", "video", "audio"];
}

export const READS_NUMBERS = { accepts: acceptsNumbers, open: openReader };

/** Gives `undefined` where the object has been dropped, by the reader or for being no number. */
export function readNumber(member: unknown, context: Pick<NodeContext, "drop">): number | null | undefined {
  const number = numberFrom(member);
  if (number === undefined && member !== undefined) {
    const hint = typeof member === "object" ? ' Name a member with "path".' : "";
    context.drop("not-a-number", `Expected a number, but got ${nameType(member)}.${hint}`);
  }
  return number;
}

/** Changes a number, or each number of a list. Nulls stay as they are. */
export function mapNumbers<C extends Pick<NodeContext, "drop">>(
  member: unknown,
  context: C,
  change: (number: number, context: C, index: number) => number,
): unknown {
  if (typeof member !== "object" || !isList(member)) {
    const number = readNumber(member, context);
    return typeof number === "number" ? change(number, context, 0) : number;
  }
  const numbers: (number | null)[] = [];
  for (let index = 0; index < member.length; index++) {
    const number = readNumber(member[index] ?? null, context);
    if (number === undefined) return undefined;
    numbers.push(number);
  }
  return numbers.map((number, index) => (number === null ? null : change(number, context, index)));
}

export function aboveZero<P>(params: P, param: keyof P & string): ParamMistake[] {
  return params[param] === 0
    ? [{ param, message: `"${param}" must be above zero.`, hint: "Write it like 20ms." }]
    : [];
}
