import { dirname, parse, resolve } from "node:path";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import { type Diagnostic, type Location, MistakeError } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { ownMember } from "../../core/value-path.ts";
import { modeOf } from "../../engine/sensors/sensor-group.ts";
import { planWorkflow } from "../../planner/plan.ts";
import { findOperator } from "../../platform/find-operator.ts";
import { FILE_CHECKS } from "../../platform/load-workflow.ts";
import { checkWorkflow, findAmong, type OperatorAnswer, usesOf } from "../../workflow/check.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { applyOverrides } from "../../workflow/overrides.ts";
import { type ParsedWorkflow, parseWorkflow } from "../../workflow/parse.ts";
import type { Locator, Path } from "../../workflow/place.ts";
import { variablesIn } from "../../workflow/variables.ts";
import type { Mistake, NodeFacts, OperatorCard, Review } from "../protocol.ts";
import { cardOf, modelOf } from "./cards.ts";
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

/** Checks drafts, and holds them to the access of the opened file and of `--allow`. */
export class Reviewer {
  private readonly options: ReviewerOptions;
  private readonly secrets: Secrets;
  private readonly folder: string;
  /** The uses of access that the file has had, from outside the editor. */
  private readonly trusted = new Set<string>();
  private readonly modules = new Map<string, OperatorCard>();
  private readonly codePaths = new Set<string>();

  constructor(options: ReviewerOptions, secrets: Secrets) {
    this.options = options;
    this.secrets = secrets;
    this.folder = dirname(resolve(options.file));
    this.codePaths.add(resolve(options.file));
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
      const writesCode = grant.startsWith("write:") && this.codePaths.has(grant.slice("write:".length));
      return !writesCode && this.options.isGranted(grant);
    };
    const answers = new Map<string, OperatorAnswer>();
    for (const use of usesOf(written.definition)) answers.set(use, await this.find(use, permits));
    const findOperator = (use: string): OperatorAnswer => answers.get(use) ?? "elsewhere";
    const { definition, mistakes, locate: locatePlainly } = applyOverrides(written, set, findOperator);
    const locate: Locator = (path, part) =>
      ({ file: this.options.file, ...locatePlainly(path, part), path }) as PlacedLocation;

    const env: Record<string, string | undefined> = {};
    const scope = { env, findOperator, resolvePath: (path: string) => resolve(this.folder, path) };
    const refusals = new Map<string, Diagnostic>();
    const nodes: [string, NodeFacts][] = [];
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
      const answer = typeof use === "string" ? findOperator(use) : undefined;
      if (answer === "elsewhere") refuse(this.moduleNeed(use as string).grant);
      const operator = ownMember(answer, "operator") as Operator | undefined;
      const paramSets = operator ? unlessItThrows(() => paramSetsOf(node, operator, scope)) : [];
      for (const params of paramSets) {
        for (const need of needsOf(operator as Operator, params)) if (!permits(need)) refuse(need.grant);
      }
      const named = paramSets.flatMap((params) =>
        unlessItThrows(() => Object.keys(operator?.ports?.(params) ?? {})),
      );
      const behaviors = entriesOf(ownMember(node, "behaviors") ?? operator?.behaviors).map(([each]) => each);
      nodes.push([name, { ports: [...new Set([MAIN_PORT, ...named])], behaviors }]);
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

  private moduleNeed(use: string): Need {
    const isPath = /^[./]|\.[cm]?[jt]s$/.test(use);
    return { grant: `exec:${isPath ? resolve(this.folder, use) : use}`, use: `module ${use}` };
  }

  /** Loading a module runs it, so one that is not permitted is left `elsewhere`. */
  private async find(use: string, permits: (need: Need) => boolean): Promise<OperatorAnswer> {
    if (BUILT_INS.has(use)) return findAmong(BUILT_INS, use);
    if (!permits(this.moduleNeed(use))) return "elsewhere";
    const answer = await findOperator(use, this.folder);
    if ("operator" in answer) {
      this.secrets.learnOperator(answer.operator);
      this.modules.set(use, cardOf(use, "Your modules", answer.operator));
      if (answer.modulePath) this.codePaths.add(answer.modulePath);
    }
    return answer;
  }

  private reviewOf(
    definition: unknown,
    diagnostics: readonly Diagnostic[],
    workflow: Workflow | undefined,
  ): Omit<Review, "nodes"> {
    const { scrub } = this.secrets;
    const mistakes = diagnostics.map(
      ({ message, hint, location }): Mistake => ({
        message: scrub(message),
        hint: hint && scrub(hint),
        line: location?.line,
        path: (location as PlacedLocation | undefined)?.path ?? [],
      }),
    );
    return {
      mistakes,
      modules: [...this.modules.values()],
      model: workflow && modelOf(workflow),
      recorded: workflow !== undefined && modeOf(workflow.nodes, undefined) === "recorded",
      digest: digestOf(definition),
    };
  }
}
