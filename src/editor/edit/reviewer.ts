import { dirname, parse, resolve } from "node:path";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import { type Diagnostic, type Location, MistakeError } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { ownMember } from "../../core/value-path.ts";
import { modeOf } from "../../engine/sensors/sensor-group.ts";
import { planWorkflow } from "../../planner/plan.ts";
import { findUsed } from "../../platform/expand-workflow.ts";
import { modulesSought } from "../../platform/find-operator.ts";
import { FILE_CHECKS } from "../../platform/load-workflow.ts";
import { checkWorkflow, type OperatorAnswer, usesOf } from "../../workflow/check.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { type ParsedWorkflow, parseWorkflow } from "../../workflow/parse.ts";
import type { Locator, Path } from "../../workflow/place.ts";
import { expandSubWorkflows, type FlatWorkflow, type Used } from "../../workflow/sub-workflows/expand.ts";
import { variablesIn } from "../../workflow/variables.ts";
import type { Mistake, NodeFacts, OperatorCard, Review } from "../protocol.ts";
import { cardOf, faceOf, modelOf } from "./cards.ts";
import { digestOf } from "./live-edit.ts";
import { entriesOf, type Need, needsOf, paramSetsOf, unlessItThrows } from "./needs.ts";
import type { Secrets } from "./secrets.ts";

export interface Verdict {
  readonly review: Review;
  readonly definition: unknown;
  /** Absent where there are mistakes. */
  readonly workflow?: Workflow;
  readonly diagnostics: readonly Diagnostic[];
  /** The mistakes that forbid saving too, since what the file holds is trusted when it is next opened. */
  readonly refusals: readonly Diagnostic[];
}

export interface ReviewerOptions {
  readonly file: string;
  readonly set: readonly string[];
  /** Whether `--allow` covers a grant. */
  isGranted(grant: string): boolean;
}

/** A location that also says where in the definition it is. */
type PlacedLocation = Location & { readonly path?: Path };

function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (error instanceof MistakeError) return error.diagnostics;
  throw error;
}

function refusalOf(grant: string, location: Location | undefined): Diagnostic {
  const hint = `Start the editor with --allow ${grant}, or make this change in a text editor.`;
  return { message: `The editor may not add ${grant}.`, hint, location };
}

function factsOf(node: unknown, operator: Operator | undefined, paramSets: readonly Params[]): NodeFacts {
  const named = paramSets.flatMap((params) =>
    unlessItThrows(() => Object.keys(operator?.ports?.(params) ?? {})),
  );
  const behaviors = entriesOf(ownMember(node, "behaviors") ?? operator?.behaviors).map(([each]) => each);
  return { ports: [...new Set([MAIN_PORT, ...named])], behaviors };
}

/** The written node that a flat one lies in. */
function outerNameOf(name: string, subWorkflows: ReadonlyMap<string, unknown>): string {
  return [...subWorkflows.keys()].find((outer) => name.startsWith(`${outer}/`)) ?? name;
}

/** Checks drafts, and holds them to the access of the opened file and of `--allow`. */
export class Reviewer {
  private readonly options: ReviewerOptions;
  private readonly secrets: Secrets;
  private readonly folder: string;
  /** The uses of access that the file has had, from outside the editor. */
  private readonly trusted = new Set<string>();
  private readonly modules = new Map<string, OperatorCard>();

  constructor(options: ReviewerOptions, secrets: Secrets) {
    this.options = options;
    this.secrets = secrets;
    this.folder = dirname(resolve(options.file));
    for (const operator of BUILT_INS.values()) secrets.learnOperator(operator);
  }

  /** `trusts` is for text that came from outside the editor: later drafts may do whatever it does. */
  async reviewText(text: string, trusts = false): Promise<Verdict> {
    let parsed: ParsedWorkflow;
    try {
      parsed = parseWorkflow(text, this.options.file);
    } catch (error) {
      return this.unreadable(error);
    }
    return this.review(parsed, trusts, this.options.set);
  }

  reviewDefinition(definition: unknown): Promise<Verdict> {
    return this.review({ definition, locate: () => undefined, mistakes: [] }, false, []);
  }

  unreadable(error: unknown): Verdict {
    const diagnostics = diagnosticsOf(error);
    const review = { ...this.reviewOf(undefined, diagnostics, undefined), nodes: {} };
    return { review, definition: undefined, diagnostics, refusals: diagnostics };
  }

  private async review(written: ParsedWorkflow, trusts: boolean, set: readonly string[]): Promise<Verdict> {
    const permits = ({ grant, use }: Need): boolean => {
      if (trusts) this.trusted.add(use);
      if (this.trusted.has(use)) return true;
      // Whatever could write the workflow or its modules could then do anything.
      const writesCode = grant.startsWith("write:") && this.isCode(grant.slice("write:".length));
      return !writesCode && this.options.isGranted(grant);
    };
    const locateWritten: Locator = (path, part) =>
      ({ file: this.options.file, ...written.locate(path, part), path }) as PlacedLocation;
    const { flat, faults, faces } = await this.expand({ ...written, locate: locateWritten }, set, permits);
    const { definition, mistakes, findOperator } = flat;
    // What lies in a sub-workflow's file is shown at the node that uses it.
    const locate: Locator = (path, part) => {
      const outer = path.map((step, index) => (index === 1 ? outerNameOf(String(step), faces) : step));
      return { ...locateWritten(outer, part), line: undefined, ...flat.locate(path, part) } as PlacedLocation;
    };

    const env: Record<string, string | undefined> = {};
    const scope = { env, findOperator, resolvePath: (path: string) => resolve(this.folder, path) };
    const refusals = new Map<string, Diagnostic>();
    const nodes = new Map<string, NodeFacts>();
    for (const [name, node] of entriesOf(ownMember(definition, "nodes"))) {
      const refuse = (grant: string): unknown =>
        refusals.set(`${name} ${grant}`, refusalOf(grant, locate(["nodes", name], "key")));
      for (const variable of variablesIn(node)) {
        const grant = `env:${variable}`;
        if (permits({ grant, use: grant })) env[variable] = process.env[variable];
        else refuse(grant);
        this.secrets.learnValue(env[variable], `\${${variable}}`);
      }
      const use = ownMember(node, "use");
      const answer = typeof use === "string" && use !== "" ? findOperator(use, name) : undefined;
      if (answer === "elsewhere") refuse(this.moduleNeed(use as string).grant);
      const operator = ownMember(answer, "operator") as Operator | undefined;
      const paramSets = operator ? unlessItThrows(() => paramSetsOf(node, operator, scope)) : [];
      for (const params of paramSets) {
        for (const need of needsOf(operator as Operator, params)) if (!permits(need)) refuse(need.grant);
      }
      nodes.set(name, factsOf(node, operator, paramSets));
    }
    for (const [name, face] of faces) nodes.set(name, factsOf({}, face, [{}]));
    if (faults) {
      // What the nodes within would touch is not known, so the draft cannot be saved.
      const diagnostics = [...refusals.values(), ...faults];
      const review = {
        ...this.reviewOf(definition, diagnostics, undefined),
        nodes: Object.fromEntries(nodes),
      };
      return { review, definition: undefined, diagnostics, refusals: diagnostics };
    }

    let workflow: Workflow | undefined;
    let diagnostics: readonly Diagnostic[] = [];
    try {
      const checked = checkWorkflow(definition, {
        ...scope,
        // Even whether a file exists is not told of one that may not be read.
        ...(refusals.size === 0 && FILE_CHECKS),
        locate,
        mistakes: [...refusals.values(), ...mistakes],
        name: parse(this.options.file).name,
      });
      // The planner finds mistakes of its own. The search is left to the page.
      planWorkflow(checked, { tolerateLoops: true, budget: 0 });
      workflow = { ...checked, folder: this.folder };
    } catch (error) {
      diagnostics = diagnosticsOf(error);
    }
    const review = { ...this.reviewOf(definition, diagnostics, workflow), nodes: Object.fromEntries(nodes) };
    return { review, definition, workflow, diagnostics, refusals: [...refusals.values()] };
  }

  /** Where the sub-workflows cannot be spelled out, `faults` say why, and each stands as one operator. */
  private async expand(
    written: ParsedWorkflow,
    set: readonly string[],
    permits: (need: Need) => boolean,
  ): Promise<{ flat: FlatWorkflow; faults?: readonly Diagnostic[]; faces: Map<string, Operator> }> {
    const find = (use: string, within: string): Promise<Used> => this.find(use, within, permits);
    const answers = new Map<unknown, OperatorAnswer>();
    const subWorkflows = new Map<unknown, Operator>();
    for (const use of usesOf(written.definition)) {
      const used = await find(use, "");
      if ("answer" in used) answers.set(use, used.answer);
      else subWorkflows.set(use, faceOf("file" in used ? used.file.parsed.definition : undefined));
    }
    for (const [use, operator] of subWorkflows) {
      answers.set(use, { operator });
      this.modules.set(String(use), cardOf(String(use), "Your sub-workflows", operator));
    }
    const faces = new Map<string, Operator>();
    for (const [name, node] of entriesOf(ownMember(written.definition, "nodes"))) {
      const face = subWorkflows.get(ownMember(node, "use"));
      if (face) faces.set(name, face);
    }
    try {
      return { flat: await expandSubWorkflows(written, { find, set }), faces };
    } catch (error) {
      const findOperator = (use: string): OperatorAnswer => answers.get(use) ?? "elsewhere";
      return { flat: { ...written, findOperator }, faults: diagnosticsOf(error), faces };
    }
  }

  private moduleNeed(use: string, within = ""): Need {
    const isPath = /^[./]|\.(?:[cm]?[jt]s|ya?ml|json)$/.test(use);
    const target = isPath ? resolve(this.folder, within, use) : use;
    return { grant: `exec:${target}`, use: `module ${target}` };
  }

  /** Loading a module runs it, and a sub-workflow is code too, so one that is not permitted is left `elsewhere`. */
  private async find(use: string, within: string, permits: (need: Need) => boolean): Promise<Used> {
    const need = this.moduleNeed(use, within);
    if (!BUILT_INS.has(use) && !permits(need))
      return { use: within === "" ? use : need.grant.slice("exec:".length), answer: "elsewhere" };
    const used = await findUsed(use, within, this.folder);
    if (!("answer" in used) || used.answer === "elsewhere" || !("operator" in used.answer)) return used;
    const { operator, modulePath } = used.answer;
    if (modulePath === undefined) return used;
    this.secrets.learnOperator(operator);
    // A live edit is checked in its flat form, which names the module from the main folder.
    if (within !== "") this.trusted.add(this.moduleNeed(used.use).use);
    else this.modules.set(use, cardOf(use, "Your modules", operator));
    return used;
  }

  private isCode(path: string): boolean {
    return path === resolve(this.options.file) || modulesSought().includes(path);
  }

  private reviewOf(
    definition: unknown,
    diagnostics: readonly Diagnostic[],
    workflow: Workflow | undefined,
  ): Omit<Review, "nodes"> {
    const { scrub } = this.secrets;
    const mistakes = diagnostics.map(({ message, hint, location }): Mistake => {
      const isInOtherFile = location?.line !== undefined && location.file !== this.options.file;
      return {
        message: scrub(isInOtherFile ? `${location.file}:${location.line}: ${message}` : message),
        hint: hint && scrub(hint),
        line: isInOtherFile ? undefined : location?.line,
        path: (location as PlacedLocation | undefined)?.path ?? [],
      };
    });
    return {
      mistakes,
      modules: [...this.modules.values()],
      model: workflow && modelOf(workflow),
      recorded: workflow !== undefined && modeOf(workflow.nodes, undefined) === "recorded",
      digest: digestOf(definition),
    };
  }
}
