import type { ParamSpecs, Params, ParamType } from "../../core/params.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { specOf } from "../params.ts";

/** A full path, a URL, standard input or output, or what starts with a variable or a parameter. */
const NOT_RELATIVE = /^(?:[/\\]|[a-z]:[/\\]|[a-z][a-z0-9+.-]+:\/\/|-$|\$\{|$)/i;

/** Makes the paths in a value, which start from `folder`, start from the main workflow's folder. */
export function movePaths(value: unknown, type: ParamType, folder: string): unknown {
  if (folder === "") return value;
  if (type.type === "path")
    return typeof value === "string" && !NOT_RELATIVE.test(value) ? `${folder}/${value}` : value;
  if (type.type !== "list" && type.type !== "map") return value;
  const move = (item: unknown): unknown => movePaths(item, type.of, folder);
  if (type.type === "list") return Array.isArray(value) ? value.map(move) : move(value);
  return isRecord(value) ? mapValues(value, move) : value;
}

function mapValues(record: Params, change: (value: unknown, name: string) => unknown): Params {
  return Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value, name)]));
}

function moveWith(holder: unknown, specs: ParamSpecs, folder: string): unknown {
  if (!isRecord(holder) || !isRecord(holder.with)) return holder;
  const move = (value: unknown, name: string): unknown =>
    movePaths(value, specOf(specs, name) ?? { type: "any" }, folder);
  return { ...holder, with: mapValues(holder.with, move) };
}

/** A written node with its paths moved, in its behaviors too. */
export function moveNodePaths(node: unknown, specs: ParamSpecs, folder: string): unknown {
  const moved = moveWith(node, specs, folder);
  if (!isRecord(moved) || !isRecord(moved.behaviors)) return moved;
  return { ...moved, behaviors: mapValues(moved.behaviors, (each) => moveWith(each, specs, folder)) };
}

/** Writes out an operator's default paths, such as a subprocess's folder, which would else start from the main one. */
export function withDefaultPaths(node: unknown, specs: ParamSpecs, folder: string): unknown {
  const given = ownMember(node, "with") ?? {};
  if (!isRecord(node) || !isRecord(given)) return node;
  const defaults = Object.entries(specs).flatMap(([name, spec]) => {
    const moved = spec.type === "path" ? movePaths(spec.default, spec, folder) : spec.default;
    return moved === spec.default ? [] : [[name, moved]];
  });
  return defaults.length === 0 ? node : { ...node, with: { ...Object.fromEntries(defaults), ...given } };
}
