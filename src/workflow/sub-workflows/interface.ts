import type { ParamSpec, ParamSpecs, Params, ParamType } from "../../core/params.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import { withoutAnnotations } from "../inputs.ts";
import { PARAM_KEYS, PARAM_TYPES, SUB_WORKFLOW_KEYS, WORKFLOW_KEYS } from "../keys.ts";
import { completeParams, readParams } from "../params.ts";
import type { Place } from "../place.ts";
import {
  checkName,
  checkVersion,
  describe,
  present,
  readBoolean,
  readChoice,
  readKeys,
  readMap,
  readText,
  reportType,
} from "../read.ts";
import { type Environment, variablesIn } from "../variables.ts";

/** What a sub-workflow's file declares. */
export interface Interface {
  readonly params: ParamSpecs;
  readonly inputs: readonly string[];
  /** By port, the `node` or `node.port` within that it stands for. */
  readonly outputs: ReadonlyMap<string, string>;
  /** As written. */
  readonly nodes: ReadonlyMap<string, unknown>;
}

function readBound(value: unknown, place: Place): number | undefined {
  if (value === undefined || typeof value === "number") return value;
  return reportType(place, "a number", value, "Write it with no quotes or unit.");
}

/** `of: number` is short for `of: { type: number }`. */
function readSpec(value: unknown, place: Place): ParamSpec {
  if (value !== null && !isRecord(value)) {
    reportType(place, "a map", value, "Write it like { type: number, default: 1 }.");
    return { type: "any", summary: "" };
  }
  const written = readKeys(value, place, PARAM_KEYS) ?? {};
  const type =
    readChoice(written.type, place.at("type"), PARAM_TYPES) ?? (written.choices ? "choice" : "any");
  const choices = [written.choices ?? []].flat().flatMap((each) => readText(each, place.at("choices")) ?? []);
  if (type === "choice" && choices.length === 0)
    place.reportKey('A choice needs "choices".', "List them, like choices: [left, right].");
  const of = typeof written.of === "string" ? { type: written.of } : (written.of ?? {});
  const owners = {
    min: ["number"],
    max: ["number"],
    integer: ["number"],
    choices: ["choice"],
    of: ["list", "map"],
  };
  for (const [key, types] of Object.entries(owners)) {
    if (Object.hasOwn(written, key) && !types.includes(type))
      place.at(key).reportKey(`"${key}" does not apply to the type ${type}.`, `Write "type: ${types[0]}".`);
  }
  return present({
    type,
    summary: readText(written.summary, place.at("summary")) ?? "",
    default: written.default,
    required: readBoolean(written.required, place.at("required")),
    min: readBound(written.min, place.at("min")),
    max: readBound(written.max, place.at("max")),
    integer: readBoolean(written.integer, place.at("integer")),
    choices: type === "choice" ? choices : undefined,
    of: type === "list" || type === "map" ? readSpec(of, place.at("of")) : undefined,
  }) as ParamSpec;
}

function readSpecs(value: unknown, place: Place): ParamSpecs {
  const entries = Object.entries(readMap(value, place, "{ limit: { default: 1 } }") ?? {});
  return Object.fromEntries(
    entries.map(([name, written]) => {
      const at = place.at(name);
      if (!/^\p{L}[\p{L}\d_-]*$/u.test(name))
        at.reportKey(`${describe(name)} cannot be a parameter's name.`, "Use letters, digits, - and _.");
      const spec = readSpec(written, at);
      if (variablesIn(spec.default).length === 0)
        readParams({ default: spec.default }, { default: spec }, at, {});
      return [name, spec];
    }),
  );
}

export function hasInterface(definition: unknown): boolean {
  return Object.keys(SUB_WORKFLOW_KEYS).some((key) => ownMember(definition, key) !== undefined);
}

/** Reads the keys of a file that is used as a sub-workflow, or that could be. */
export function readInterface(definition: unknown, root: Place): Interface {
  const written = readKeys(definition, root, { ...WORKFLOW_KEYS, ...SUB_WORKFLOW_KEYS, $schema: "" }) ?? {};
  checkVersion(written.version, root.at("version"));
  const ports = Object.entries(readMap(written.ports, root.at("ports"), "{ left: gone }") ?? {});
  const outputs = new Map<string, string>();
  const places = new Map<string, Place>();
  const add = (port: string, value: unknown, place: Place): void => {
    const source = readText(value, place);
    if (source === undefined) return;
    outputs.set(port, source);
    places.set(source, place);
  };
  add(MAIN_PORT, written.output, root.at("output"));
  for (const [port, source] of ports) {
    const place = root.at("ports").at(port);
    if (port === MAIN_PORT)
      place.reportKey(`The port "${port}" is the main one.`, 'Give its node as "output".');
    else checkName(port, place, "a port");
    add(port, source, place);
  }

  const entries = Object.entries(readMap(written.nodes, root.at("nodes"), "{ n: { use: map } }") ?? {});
  const nodes = new Map(withoutAnnotations(entries, [...outputs.values()]));
  if (nodes.size === 0) root.at("nodes").reportKey("The workflow has no nodes.", 'Add some under "nodes".');
  for (const name of nodes.keys()) checkName(name, root.at("nodes").at(name), "a node");
  for (const [source, place] of places) checkKnown(source, [...nodes.keys()], place);

  const inputs = [written.inputs ?? []].flat().flatMap((item, index) => {
    const place = Array.isArray(written.inputs) ? root.at("inputs").at(index) : root.at("inputs");
    const name = readText(item, place);
    if (name === undefined) return [];
    checkName(name, place, "an input");
    if (nodes.has(name)) place.report(`"${name}" is both an input and a node.`, "Rename one of them.");
    return name;
  });
  return {
    params: readSpecs(written.params, root.at("params")),
    inputs: [...new Set(inputs)],
    outputs,
    nodes,
  };
}

/** A sub-workflow sees its own nodes, and those of the sub-workflows that it uses, but nothing around it. */
export function checkKnown(source: string, names: readonly string[], place: Place): void {
  const [name = ""] = source.split(".");
  if (!names.some((known) => name === known || name.startsWith(`${known}/`)))
    place.report(`Unknown node ${describe(name)}.`, suggest(name, names));
}

/** Checks a `with` against a sub-workflow's parameters. A value that reads a variable which is not set here passes. */
export function checkValues(given: Params, specs: ParamSpecs, place: Place, env: Environment): void {
  const isKnown = ([name, value]: [string, unknown]): boolean =>
    !Object.hasOwn(specs, name) || variablesIn(value).every((variable) => env[variable] !== undefined);
  const read = readParams(Object.fromEntries(Object.entries(given).filter(isKnown)), specs, place, { env });
  const required = Object.entries(specs).filter(([, spec]) => spec.default === undefined);
  completeParams({ ...given, ...read }, Object.fromEntries(required), place, {});
}

/** A checked value in the form that its type promises to the nodes within. Durations and variables stay as written. */
export function inFormOf(value: unknown, type: ParamType): unknown {
  if (value === undefined || value === null) return value;
  if (type.type === "string" || type.type === "choice") return String(value);
  return type.type === "list" && !Array.isArray(value) && variablesIn(value).length === 0 ? [value] : value;
}
