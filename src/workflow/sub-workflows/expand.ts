import type { Diagnostic } from "../../core/errors.ts";
import { formatLocation } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import type { ParamSpecs, Params } from "../../core/params.ts";
import { suggest } from "../../core/suggest.ts";
import { isRecord, ownMember } from "../../core/value-path.ts";
import type { Binding } from "../graph.ts";
import { withoutAnnotations } from "../inputs.ts";
import { NODE_KEYS, TARGET_PARAMS } from "../keys.ts";
import { LIMITS } from "../limits.ts";
import type { NodeScope, OperatorAnswer } from "../node.ts";
import { applyOverrides } from "../overrides.ts";
import { specOf } from "../params.ts";
import type { ParsedWorkflow } from "../parse.ts";
import { type Locator, Mistakes, Place, withUser } from "../place.ts";
import { describe, present, readKeys, readMap } from "../read.ts";
import type { Environment } from "../variables.ts";
import { Aliases, itemsOf, wireOf } from "./aliases.ts";
import { bindingOf, type Template } from "./bindings.ts";
import { type FlatNode, flatten } from "./flatten.ts";
import {
  checkKnown,
  checkValues,
  hasInterface,
  type Interface,
  inFormOf,
  readInterface,
} from "./interface.ts";
import { moveNodePaths, movePaths, withDefaultPaths } from "./paths.ts";
import { PlaceholderFiller } from "./placeholders.ts";

export interface SubWorkflowFile {
  /** The same for every way to name the file. */
  readonly identity: string;
  /** The way from the main workflow's folder to this one's, with "/". Empty for the same folder. */
  readonly folder: string;
  readonly parsed: ParsedWorkflow;
}

/** What a `use` names: a sub-workflow, or an operator with the `use` that names it from the main workflow's folder. */
export type Used =
  | { readonly file: SubWorkflowFile }
  | { readonly unreadable: readonly Diagnostic[] }
  | { readonly use: string; readonly answer: OperatorAnswer };

export interface ExpandOptions {
  /** Asked once for each `use` in each folder, which is as in `SubWorkflowFile`. */
  find(use: string, folder: string): Promise<Used>;
  /** Each as `NODE.PARAM=VALUE`. */
  readonly set?: readonly string[];
  /** Serves only to check the types of parameters. No variable's value goes into the result. */
  readonly env?: Environment;
}

/** A workflow with no sub-workflow left in it, for `checkWorkflow`. */
export interface FlatWorkflow extends ParsedWorkflow {
  readonly findOperator: NodeScope["findOperator"];
}

/** The main workflow, or one use of a sub-workflow. */
interface Scope {
  /** Such as `front/`. */
  readonly prefix: string;
  readonly folder: string;
  readonly locate: Locator;
  /** Absent where `${params.…}` means nothing. */
  readonly params: Params | undefined;
  /** The keys that its nodes have unless they set their own. */
  readonly inherited: Params;
  /** The identities of the files that it lies within, and its own. */
  readonly files: readonly string[];
  /** The prefix of the nearest scope, from this one outward, that has a node of a name. */
  prefixOf(name: string): string;
}

const JOINING_KEYS = ["window", "match", "lead", "wait", "initial"] as const;
const INHERITED_KEYS = ["where", "needs", "queue"] as const;
const OUTER_KEYS: readonly string[] = ["use", "with", "from", "key", ...JOINING_KEYS, ...INHERITED_KEYS];

function pick(record: Params, keys: readonly string[]): Params {
  return present(Object.fromEntries(keys.map((key) => [key, record[key]])));
}

/** A target is a node beside the one that names it, or else in the nearest workflow around that has the name. */
function withFullTargets(node: unknown, { prefixOf }: Scope): unknown {
  const given = ownMember(node, "with");
  if (!isRecord(node) || typeof node.use !== "string" || !isRecord(given)) return node;
  const targets = ((ownMember(TARGET_PARAMS, node.use) ?? []) as string[]).flatMap((key) => {
    const target = given[key];
    return typeof target === "string" ? [[key, prefixOf(target.split(/[./]/)[0] as string) + target]] : [];
  });
  return targets.length === 0 ? node : { ...node, with: { ...given, ...Object.fromEntries(targets) } };
}

/** First gathers every node under its full name, and then wires them past the sub-workflows' inputs and outputs. */
class Expansion {
  readonly mistakes = new Mistakes();
  readonly warnings: Diagnostic[] = [];
  readonly nodes = new Map<string, FlatNode>();
  readonly aliases = new Aliases();
  readonly bindings = new Map<string, Binding>();
  /** What the sub-workflows' inputs are wired to, which the flat workflow shows in other places, or nowhere. */
  readonly sources: { readonly name: string; readonly place: Place }[] = [];
  private readonly options: ExpandOptions;
  private readonly filler = new PlaceholderFiller();
  private readonly taken = new Map<string, Place>();
  private readonly found = new Map<string, Promise<Used>>();

  constructor(options: ExpandOptions) {
    this.options = options;
  }

  /** A sub-workflow's file that is checked or run by itself has its defaults, and inputs that nothing feeds. */
  async addMain({ definition, locate }: ParsedWorkflow): Promise<void> {
    const scope: Scope = {
      prefix: "",
      folder: "",
      locate,
      params: undefined,
      inherited: {},
      files: [],
      prefixOf: () => "",
    };
    const root = new Place(this.mistakes, locate);
    if (!hasInterface(definition)) {
      const entries = withoutAnnotations(Object.entries(ownMember(definition, "nodes") as Params));
      await this.addNodes(new Map(entries), scope);
      return;
    }
    const { params, inputs, nodes } = readInterface(definition, root);
    for (const [name, spec] of Object.entries(params)) {
      if (spec.required && spec.default === undefined)
        root
          .at("params")
          .at(name)
          .reportKey(`"${name}" has no default.`, "Check or run a workflow that uses this one.");
    }
    this.mistakes.throwIfAny();
    for (const [index, name] of inputs.entries())
      this.add(name, { written: {}, prefix: "", locate: (_, part) => locate(["inputs", index], part) });
    await this.addNodes(nodes, { ...scope, params: this.valuesOf({}, params, "") });
  }

  private find(use: string, folder: string): Promise<Used> {
    const key = `${folder}\0${use}`;
    if (!this.found.has(key)) this.found.set(key, this.options.find(use, folder));
    return this.found.get(key) as Promise<Used>;
  }

  private async addNodes(nodes: ReadonlyMap<string, unknown>, scope: Scope): Promise<Template[]> {
    const { prefix, folder, params } = scope;
    const templates: Template[] = [];
    for (const [own, written] of nodes) {
      const name = prefix + own;
      const locate: Locator = (path, part) => scope.locate(["nodes", own, ...path], part);
      const place = new Place(this.mistakes, scope.locate, ["nodes", own]);
      const fill = (value: unknown, at: Place): unknown =>
        params ? this.filler.fill(value, params, at) : value;
      const use = fill(ownMember(written, "use"), place.at("use"));
      const used = typeof use === "string" && use !== "" ? await this.find(use, folder) : undefined;
      if (used && "unreadable" in used) {
        this.reportUnreadable(used.unreadable, name, place);
      } else if (used && "file" in used) {
        const prepare = (specs: ParamSpecs): Params => ({
          ...scope.inherited,
          ...(fill(moveNodePaths(written, specs, folder), place) as Params),
        });
        await this.addSubWorkflow(name, used.file, prepare, locate, scope);
        templates.push({
          name,
          written,
          isAdjustable: (param) => !!specOf(this.bindings.get(name)?.params, param),
        });
      } else {
        const specs = (ownMember(used?.answer, "operator") as Operator | undefined)?.params ?? {};
        templates.push({ name, written, isAdjustable: (param) => specOf(specs, param)?.adjustable === true });
        let node = fill(prefix ? moveNodePaths(written, specs, folder) : written, place);
        if (prefix && isRecord(node)) {
          node = { ...scope.inherited, ...node, ...(used && { use: used.use }) };
          node = withFullTargets(withDefaultPaths(node, specs, folder), scope);
        }
        this.add(name, { written: node, prefix, locate, answer: used?.answer });
      }
    }
    return templates;
  }

  private async addSubWorkflow(
    name: string,
    { identity, folder, parsed }: SubWorkflowFile,
    prepare: (specs: ParamSpecs) => Params,
    locateWritten: Locator,
    outer: Scope,
  ): Promise<void> {
    const { mistakes } = this;
    const usePlace = new Place(mistakes, locateWritten).at("use");
    if (outer.files.includes(identity)) {
      usePlace.report(
        "This sub-workflow uses itself.",
        "A sub-workflow may use others, but not in a circle.",
      );
      mistakes.throwIfAny();
    }
    if (outer.files.length === LIMITS.subWorkflowDepth) {
      usePlace.report(`Sub-workflows are nested more than ${LIMITS.subWorkflowDepth} deep.`, "Flatten them.");
      mistakes.throwIfAny();
    }
    const users = this.usersOf(name, locateWritten);
    const locateInner: Locator = (path, part) => {
      const location = parsed.locate(path, part);
      return location && { ...location, users };
    };
    const root = new Place(mistakes, locateInner);
    const reportsBefore = mistakes.reports;
    for (const mistake of parsed.mistakes) mistakes.add(withUser(mistake, users));
    const declared = readInterface(parsed.definition, root);
    if (mistakes.reports > reportsBefore) return;
    if (ownMember(parsed.definition, "goal") !== undefined) {
      const message = "A sub-workflow's goal is not used, since the main workflow's covers all nodes.";
      this.warnings.push({ message, location: parsed.locate(["goal"], "key") });
    }

    const { node, locate } = this.withSettings(
      name,
      prepare(declared.params),
      declared.params,
      locateWritten,
    );
    // What is wrong here may be mended in either file.
    const file = `The sub-workflow is ${parsed.locate([], "key")?.file}.`;
    this.aliases.files.set(name, file);
    const locateOuter: Locator = (path, part) => {
      const location = locate(path.slice(2), part);
      return location && { ...location, users: location.users ? `${file} ${location.users}` : file };
    };
    const place = new Place(mistakes, locateOuter, ["nodes", name]);
    const given = this.readOuterNode(node, declared, place);
    if (mistakes.reports > reportsBefore) return;
    const prefix = `${name}/`;
    const inherited = pick(node, INHERITED_KEYS);
    this.wireInputs(name, node, declared, { written: inherited, prefix: outer.prefix, locate }, place);
    const params = this.valuesOf(given, declared.params, folder);
    const scope = {
      prefix,
      folder,
      locate: locateInner,
      params,
      inherited,
      files: [...outer.files, identity],
      prefixOf: (own: string) => (declared.nodes.has(own) ? prefix : outer.prefixOf(own)),
    };
    this.checkSources(declared, params, root);
    const binding = bindingOf(declared.params, params, await this.addNodes(declared.nodes, scope));
    if (binding) this.bindings.set(name, binding);
    this.wireOutputs(name, node, declared, locate, place);
  }

  /** Says, for each file further out, which node there uses the next. */
  private usersOf(name: string, locate: Locator): string {
    const location = locate([], "key");
    const own = `Used by "${name}"${location ? ` at ${formatLocation(location)}` : ""}.`;
    return location?.users ? `${own} ${location.users}` : own;
  }

  private reportUnreadable(diagnostics: readonly Diagnostic[], name: string, place: Place): void {
    const users = this.usersOf(name, () => place.location);
    for (const diagnostic of diagnostics) this.mistakes.add(withUser(diagnostic, users));
  }

  /** Lays over a sub-workflow's node the `--set` settings that name it. */
  private withSettings(
    name: string,
    node: Params,
    params: ParamSpecs,
    locate: Locator,
  ): { node: Params; locate: Locator } {
    const settings = (this.options.set ?? []).filter((setting) => setting.startsWith(`${name}.`));
    const alone: ParsedWorkflow = {
      definition: { nodes: { [name]: node } },
      locate: (path, part) => locate(path.slice(2), part),
      mistakes: [],
    };
    const changed = applyOverrides(alone, settings, () => ({ operator: { params, process: () => {} } }));
    for (const mistake of changed.mistakes) this.mistakes.add(mistake);
    return {
      node: ownMember(ownMember(changed.definition, "nodes"), name) as Params,
      locate: (path, part) => changed.locate(["nodes", name, ...path], part),
    };
  }

  /** Checks the keys of the node that uses a sub-workflow, and gives its `with`. */
  private readOuterNode(node: Params, { params }: Interface, place: Place): Params {
    const explain = (key: string): string | undefined =>
      specOf(params, key) && 'It is a parameter: move it under "with".';
    for (const key of Object.keys(readKeys(node, place, NODE_KEYS, explain) ?? {})) {
      if (!OUTER_KEYS.includes(key))
        place
          .at(key)
          .reportKey(
            `A sub-workflow takes no "${key}".`,
            "Set it on a node within, by a parameter if need be.",
          );
    }
    const given = present(readMap(node.with, place.at("with"), "{ name: value }") ?? {});
    checkValues(given, params, place.at("with"), this.options.env ?? {});
    return given;
  }

  private valuesOf(given: Params, specs: ParamSpecs, folder: string): Params {
    const values = Object.entries(specs).map(([name, spec]) => [
      name,
      inFormOf(Object.hasOwn(given, name) ? given[name] : movePaths(spec.default, spec, folder), spec),
    ]);
    return Object.fromEntries(values);
  }

  private checkSources({ nodes, inputs }: Interface, params: Params, root: Place): void {
    const names = [...inputs, ...nodes.keys()];
    const known = new Set(names);
    for (const [name, node] of nodes) {
      const at = root.at("nodes").at(name).at("from");
      for (const { item, place } of itemsOf(this.filler.fill(ownMember(node, "from"), params, at), at)) {
        const source = wireOf(item)?.node;
        if (source !== undefined && !known.has(source)) checkKnown(source, names, place);
      }
    }
  }

  /** Several streams that go to one input are joined by a node that has the input's name. */
  private wireInputs(
    name: string,
    node: Params,
    { inputs }: Interface,
    joiner: FlatNode,
    place: Place,
  ): void {
    const items = itemsOf(node.from, place.at("from"));
    const joining = pick(node, JOINING_KEYS);
    const [joiningKey] = Object.keys(joining);
    const [only] = inputs.length === 1 ? inputs : [];
    if (only !== undefined && (joiningKey !== undefined || items.length > 1)) {
      const written = { ...(joiner.written as Params), from: node.from, ...joining };
      this.add(`${name}/${only}`, { ...joiner, written });
      return;
    }
    if (joiningKey !== undefined)
      place
        .at(joiningKey)
        .reportKey(`"${joiningKey}" needs a sub-workflow with one input.`, "Fuse in a node of its own.");
    for (const { item, place: at } of itemsOf(
      node.from,
      new Place(this.mistakes, joiner.locate).at("from"),
    )) {
      const wire = wireOf(item);
      if (wire) this.sources.push({ name: joiner.prefix + wire.node, place: at });
    }
    const example = `from: { ${inputs.map((input) => `${input}: NODE`).join(", ")} }`;
    const missing = new Set(inputs);
    const reportsBefore = this.mistakes.reports;
    for (const { name: written, item, place: at } of items) {
      const input = only !== undefined && !isRecord(node.from) ? only : written;
      const wire = wireOf(item);
      if (!wire)
        at.report("This is not a node's name.", "Write it like camera, or both.unmatched for a port.");
      else if (inputs.length === 0)
        at.reportKey("This sub-workflow takes no input.", 'Remove "from", or list "inputs" in its file.');
      else if (!missing.delete(input))
        at.reportKey(
          `The sub-workflow has no input ${describe(input)}${inputs.includes(input) ? " to spare" : ""}.`,
          isRecord(node.from) ? suggest(input, inputs) : `Wire each by name: ${example}.`,
        );
      else if (this.take(`${name}/${input}`, at))
        this.aliases.inputs.set(`${name}/${input}`, { ...wire, node: joiner.prefix + wire.node });
    }
    if (this.mistakes.reports > reportsBefore) return;
    for (const input of missing)
      place.reportKey(`Nothing feeds the input "${input}" of "${name}".`, `Write ${example}.`);
  }

  /** A `key` is set by one more node for each output, since the nodes within may read those outputs too. */
  private wireOutputs(
    name: string,
    node: Params,
    { outputs }: Interface,
    locate: Locator,
    place: Place,
  ): void {
    const ports = new Map<string, string>();
    for (const [port, source] of outputs) {
      const keyed = `${name}/${port}/key`;
      ports.set(port, node.key === undefined ? `${name}/${source}` : keyed);
      const written = { ...pick(node, ["key", ...INHERITED_KEYS]), from: source };
      if (node.key !== undefined) this.add(keyed, { written, prefix: `${name}/`, locate });
    }
    if (this.take(name, place)) this.aliases.outputs.set(name, ports);
  }

  private add(name: string, node: FlatNode): void {
    if (this.take(name, new Place(this.mistakes, node.locate))) this.nodes.set(name, node);
  }

  private take(name: string, place: Place): boolean {
    if (this.nodes.size > LIMITS.nodes && name.includes("/")) {
      place.reportKey(
        `With its sub-workflows, the workflow has more than ${LIMITS.nodes} nodes.`,
        "Split it in parts.",
      );
      this.mistakes.throwIfAny();
    }
    const first = this.taken.get(name);
    if (!first) this.taken.set(name, place);
    else {
      const other = first.location ? ` The other is at ${formatLocation(first.location)}.` : "";
      place.reportKey(
        `Two nodes are named "${name}", since a sub-workflow's are named OUTER/INNER.${other}`,
        "Rename one.",
      );
    }
    return !first;
  }
}

/**
 * Finds what each node uses, replaces each sub-workflow by its nodes, and lays the settings over the result.
 * Throws a `MistakeError` for what keeps it from that. All other mistakes are left for `checkWorkflow`.
 */
export async function expandSubWorkflows(
  parsed: ParsedWorkflow,
  options: ExpandOptions,
): Promise<FlatWorkflow> {
  const written = ownMember(parsed.definition, "nodes");
  if (!isRecord(written) || Object.keys(written).length > 2 * LIMITS.nodes)
    return { ...parsed, findOperator: () => "elsewhere" };
  const expansion = new Expansion(options);
  const { nodes, aliases, mistakes } = expansion;
  await expansion.addMain(parsed);
  const isFlatAlready = aliases.outputs.size === 0 && !hasInterface(parsed.definition);
  const flat = isFlatAlready || mistakes.reports > 0 ? parsed : flatten(parsed, expansion);
  if (mistakes.reports > 0) for (const mistake of parsed.mistakes) mistakes.add(mistake);
  mistakes.throwIfAny();
  const findOperator = (_: string, node: string): OperatorAnswer => nodes.get(node)?.answer ?? "elsewhere";
  const settings = (options.set ?? []).filter(
    (setting) => !aliases.outputs.has(setting.split(".")[0] as string) || !setting.includes("."),
  );
  return {
    ...applyOverrides({ ...flat, warnings: expansion.warnings }, settings, findOperator),
    findOperator,
  };
}
