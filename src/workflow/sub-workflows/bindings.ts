import type { ParamSpecs, Params } from "../../core/params.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Binding } from "../graph.ts";
import { isParamType } from "../operator-shape.ts";
import { paramsIn } from "./placeholders.ts";

/** The flat definition keeps its bindings under this key, so that they reach other peers with it. */
export const BINDINGS_KEY = "x-sub-workflows";

/** A node within a sub-workflow, before its placeholders were filled. */
export interface Template {
  readonly name: string;
  readonly written: unknown;
  isAdjustable(param: string): boolean;
}

/** A parameter may change while running if each place that mentions it may. Nothing where none may. */
export function bindingOf(
  specs: ParamSpecs,
  values: Params,
  templates: readonly Template[],
): Binding | undefined {
  const fixed = new Set<string>();
  const targets: Record<string, unknown> = {};
  for (const { name, written, isAdjustable } of templates) {
    const { with: given, ...rest } = isRecord(written) ? written : { written };
    for (const param of paramsIn([rest, isRecord(given) ? Object.keys(given) : given])) fixed.add(param);
    for (const [param, template] of Object.entries(isRecord(given) ? given : {})) {
      if (isAdjustable(param)) targets[`${name}.${param}`] = template;
      else for (const each of paramsIn(template)) fixed.add(each);
    }
  }
  const live = Object.entries(targets).filter(([, template]) =>
    paramsIn(template).some((name) => !fixed.has(name)),
  );
  if (live.length === 0) return undefined;
  const mentioned = [...new Set(live.flatMap(([, template]) => paramsIn(template)))];
  const adjustable = mentioned.filter((name) => !fixed.has(name) && Object.hasOwn(specs, name));
  return {
    params: Object.fromEntries(adjustable.map((name) => [name, specs[name]])) as ParamSpecs,
    values: Object.fromEntries(
      mentioned.flatMap((name) => (values[name] === undefined ? [] : [[name, values[name]]])),
    ),
    targets: Object.fromEntries(live),
  };
}

/** Any definition may have the key, so what is not a binding is passed over, as in any other annotation. */
export function bindingsIn(definition: unknown): Readonly<Record<string, Binding>> | undefined {
  const written = ownMember(definition, BINDINGS_KEY);
  if (!isRecord(written)) return undefined;
  const isBinding = ([name, binding]: [string, unknown]): boolean => {
    const { params, values, targets } = isRecord(binding) ? binding : ({} as Params);
    if (!isRecord(params) || !isRecord(values) || !isRecord(targets)) return false;
    // Each target lies deeper, so that an order cannot go round for ever.
    return (
      Object.values(params).every(isParamType) &&
      Object.keys(targets).every((each) => each.startsWith(`${name}/`))
    );
  };
  return Object.fromEntries(Object.entries(written).filter(isBinding)) as Record<string, Binding>;
}
