import type { Diagnostic, Location } from "../core/errors.ts";
import type { ParamSpecs, ParamType } from "../core/params.ts";
import { suggest } from "../core/suggest.ts";
import { isRecord, ownMember } from "../core/value-path.ts";
import type { NodeScope } from "./node.ts";
import { ANY, specOf } from "./params.ts";
import { type ParsedWorkflow, parseWorkflow } from "./parse.ts";
import type { Path } from "./place.ts";
import { describe, likelyName } from "./read.ts";
import { typedFromText } from "./variables.ts";

/** These can be set like parameters, where the operator has no parameter of that name. */
const SETTABLE_NODE_KEYS = [
  "window",
  "match",
  "lead",
  "wait",
  "pin",
  "thread",
  "deadline",
  "concurrency",
  "parallel",
  "where",
  "routing",
];

function withValue(container: unknown, [step, ...rest]: Path, value: unknown): unknown {
  if (step === undefined) return value;
  const record = isRecord(container) ? container : {};
  return { ...record, [step]: withValue(ownMember(record, String(step)), rest, value) };
}

/** Lists and maps may be written as in the file, without JSON's quotes. */
function valueFromText(text: string, type: ParamType): unknown {
  if (!["list", "map", "any"].includes(type.type) || !/^[[{]/.test(text)) return typedFromText(text, type);
  try {
    return parseWorkflow(text, "").definition;
  } catch {
    return text;
  }
}

function specsOf(
  node: unknown,
  name: string,
  findOperator: NodeScope["findOperator"],
): ParamSpecs | undefined {
  const use = ownMember(node, "use");
  if (typeof use !== "string") return {};
  const answer = findOperator(use, name);
  return answer !== "elsewhere" && "operator" in answer ? answer.operator.params : undefined;
}

function pathsToSet(node: unknown, param: string, specs: ParamSpecs | undefined): Path[] {
  const inWith = (holder: unknown): boolean => ownMember(ownMember(holder, "with"), param) !== undefined;
  const behaviors = Object.entries(ownMember(node, "behaviors") ?? {}).filter(([, behavior]) =>
    inWith(behavior),
  );
  const isParam = specOf(specs, param) !== undefined || inWith(node) || behaviors.length > 0;
  const mayBeNodeKey = specs !== undefined || param === "pin" || ownMember(node, param) !== undefined;
  if (!isParam && mayBeNodeKey && SETTABLE_NODE_KEYS.includes(param)) return [[param]];
  return [["with", param], ...behaviors.map(([name]) => ["behaviors", name, "with", param])];
}

/** An operator that declares no parameters takes any, so only the node's own can show up a slip. */
function slipIn(node: unknown, param: string): Diagnostic | undefined {
  const holders = [node, ...Object.values(ownMember(node, "behaviors") ?? {})];
  const written = holders.flatMap((holder) => Object.keys(ownMember(holder, "with") ?? {}));
  const meant = written.includes(param) ? undefined : likelyName(param, written);
  if (meant === undefined) return undefined;
  return { message: `The node has no ${describe(param)} in its "with".`, hint: `Did you mean "${meant}"?` };
}

/** Lays `NODE.PARAM=VALUE` settings over a parsed workflow. Mistakes in them are placed at the setting. */
export function applyOverrides(
  parsed: ParsedWorkflow,
  settings: readonly string[],
  findOperator: NodeScope["findOperator"],
): ParsedWorkflow {
  let { definition } = parsed;
  const mistakes: Diagnostic[] = [...parsed.mistakes];
  const warnings: Diagnostic[] = [...(parsed.warnings ?? [])];
  const overridden: { path: Path; location: Location }[] = [];
  const nodes = ownMember(definition, "nodes");
  if (!isRecord(nodes)) return parsed;
  for (const setting of settings) {
    const [, name = "", param, text = ""] = /^([^.=]+)\.([^=]+)=(.*)$/s.exec(setting) ?? [];
    // The value is left out, because it may be a secret.
    const location = { file: `--set ${setting.split("=")[0]}` };
    if (param === undefined) {
      mistakes.push({
        message: "This is not NODE.PARAM=VALUE.",
        hint: "Write it like tick.every=20ms.",
        location,
      });
    } else if (!Object.hasOwn(nodes, name)) {
      mistakes.push({
        message: `Unknown node ${describe(name)}.`,
        hint: suggest(name, Object.keys(nodes)),
        location,
      });
    } else {
      const specs = specsOf(nodes[name], name, findOperator);
      const value = valueFromText(text, specOf(specs, param) ?? ANY);
      const paths = pathsToSet(nodes[name], param, specs);
      const slip = specs === undefined && paths[0]?.[0] === "with" && slipIn(nodes[name], param);
      if (slip) warnings.push({ ...slip, location });
      for (const inNode of paths) {
        const path = ["nodes", name, ...inNode];
        definition = withValue(definition, path, value);
        overridden.push({ path, location });
      }
    }
  }
  return {
    definition,
    mistakes,
    warnings,
    locate: (path, part) =>
      overridden.find((override) => override.path.every((step, index) => path[index] === step))?.location ??
      parsed.locate(path, part),
  };
}
