import { dirname, parse, resolve } from "node:path";
import { BUILT_INS } from "../../connectors/built-ins.ts";
import { type Diagnostic, type Location, MistakeError } from "../../core/errors.ts";
import type { Operator } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import { MAIN_PORT } from "../../core/stream.ts";
import { ownMember } from "../../core/value-path.ts";
import { modeOf } from "../../engine/run/node-kinds.ts";
import { planWorkflow } from "../../planner/plan.ts";
import { findUsed } from "../../platform/expand-workflow.ts";
import { FILE_CHECKS } from "../../platform/load-workflow.ts";
import { realPathOf, wayTo } from "../../platform/paths.ts";
import { findProfile } from "../../platform/profile/find-profile.ts";
import { checkWorkflow, type OperatorAnswer, usesOf } from "../../workflow/check.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { type ParsedWorkflow, parseWorkflow } from "../../workflow/parse.ts";
import type { Locator, Path } from "../../workflow/place.ts";
import { expandSubWorkflows, type FlatWorkflow, type Used } from "../../workflow/sub-workflows/expand.ts";
import { isWorkflowFile } from "../../workflow/sub-workflows/file-name.ts";
import { variablesIn } from "../../workflow/variables.ts";
import type { Mistake, NodeFacts, OperatorCard, Review } from "../protocol.ts";
import type { Access, Request } from "./access.ts";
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
  readonly requests: readonly Request[];
  /** The paths of the sub-workflows that it uses. */
  readonly subWorkflows: ReadonlySet<string>;
}

interface Circumstances {
  /** For text that came from outside the editor: later drafts may do whatever it does. */
  readonly trusts?: boolean;
  /** By path, the texts that stand in for sub-workflows' files. */
  readonly parts?: ReadonlyMap<string, string>;
  /** The sub-workflow that the page shows, and the full name of the node that uses it. */
  readonly seenFrom?: { readonly path: string; readonly within: string };
}

/** What one review finds as it goes. */
interface Pass extends Circumstances {
  readonly subWorkflows: Set<string>;
  readonly requests: Map<string, Request>;
}

export interface ReviewerOptions {
  readonly file: string;
  readonly set: readonly string[];
}

/** A location that also says where it is in the main definition, and in that of a sub-workflow's draft. */
type PlacedLocation = Location & { readonly path?: Path; readonly innerPath?: Path };

function diagnosticsOf(error: unknown): readonly Diagnostic[] {
  if (error instanceof MistakeError) return error.diagnostics;
  throw error;
}

function refusalOf({ grant, by }: Request, location: Location | undefined): Diagnostic {
  const hint = {
    page: `Allow it at the top of the page, or start the editor with --allow ${grant}.`,
    terminal: `Allow it at the terminal, or start the editor with --allow ${grant}.`,
    nobody: "It belongs to the workflow's own code or keys. Choose another file.",
  }[by];
  return { message: `Access to ${grant} has not been granted.`, hint, location };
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

/** Checks drafts, and holds them to the access that they have. */
export class Reviewer {
  private readonly options: ReviewerOptions;
  private readonly access: Access;
  private readonly secrets: Secrets;
  private readonly folder: string;
  /** By the way to the folder that they are named from, and then by their `use`. */
  private readonly modules = new Map<string, Map<string, OperatorCard>>();

  constructor(options: ReviewerOptions, access: Access, secrets: Secrets) {
    this.options = options;
    this.access = access;
    this.secrets = secrets;
    this.folder = dirname(resolve(options.file));
    for (const operator of BUILT_INS.values()) secrets.learnOperator(operator);
  }

  async reviewText(text: string, circumstances: Circumstances = {}): Promise<Verdict> {
    let parsed: ParsedWorkflow;
    try {
      parsed = parseWorkflow(text, this.options.file);
    } catch (error) {
      return this.unreadable(error, circumstances);
    }
    return this.review(parsed, circumstances, this.options.set);
  }

  reviewDefinition(definition: unknown): Promise<Verdict> {
    return this.review({ definition, locate: () => undefined, mistakes: [] }, {}, []);
  }

  unreadable(error: unknown, circumstances: Circumstances = {}): Verdict {
    const diagnostics = diagnosticsOf(error);
    const pass = { ...circumstances, subWorkflows: new Set<string>(), requests: new Map() };
    return this.verdictOf(pass, new Map(), { definition: undefined, diagnostics, refusals: diagnostics });
  }

  private permits(need: Need, { trusts }: Pass): boolean {
    if (trusts) this.access.trust(need.use);
    return this.access.permits(need);
  }

  private async review(
    written: ParsedWorkflow,
    circumstances: Circumstances,
    set: readonly string[],
  ): Promise<Verdict> {
    const pass: Pass = { ...circumstances, subWorkflows: new Set(), requests: new Map() };
    const locateWritten: Locator = (path, part) =>
      ({ file: this.options.file, ...written.locate(path, part), path }) as PlacedLocation;
    const { flat, faults, faces } = await this.expand({ ...written, locate: locateWritten }, set, pass);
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
      const refuse = (need: Need): void => {
        const request = this.access.requestFor(need, name);
        pass.requests.set(need.use, request);
        refusals.set(`${name} ${need.grant}`, refusalOf(request, locate(["nodes", name], "key")));
      };
      for (const variable of variablesIn(node)) {
        const need = { grant: `env:${variable}`, use: `env:${variable}` };
        if (this.permits(need, pass)) env[variable] = process.env[variable];
        else refuse(need);
        this.secrets.learnValue(env[variable], `\${${variable}}`);
      }
      const use = ownMember(node, "use");
      const answer = typeof use === "string" && use !== "" ? findOperator(use, name) : undefined;
      if (answer === "elsewhere") refuse(this.moduleNeed(use as string));
      const operator = ownMember(answer, "operator") as Operator | undefined;
      const paramSets = operator ? unlessItThrows(() => paramSetsOf(node, operator, scope)) : [];
      for (const params of paramSets) {
        for (const need of needsOf(operator as Operator, params)) if (!this.permits(need, pass)) refuse(need);
      }
      nodes.set(name, factsOf(node, operator, paramSets));
    }
    for (const [name, face] of faces) nodes.set(name, factsOf({}, face, [{}]));
    for (const [name, face] of await this.facesSeen(pass)) nodes.set(name, factsOf({}, face, [{}]));
    if (faults) {
      // What the nodes within would touch is not known, so the draft cannot be saved.
      const diagnostics = [...refusals.values(), ...faults];
      return this.verdictOf(pass, nodes, { definition: undefined, diagnostics, refusals: diagnostics });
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
    // The page plans with the costs that `tutti plan` and a run would use.
    const profiled = workflow && (await findProfile(workflow, () => {}))?.apply(workflow);
    const findings = { definition, workflow, diagnostics, refusals: [...refusals.values()] };
    return this.verdictOf(pass, nodes, findings, profiled);
  }

  /** What each `use` of a file names, with a sub-workflow as one operator, and which of its nodes are such. */
  private async lookUp(
    definition: unknown,
    within: string,
    pass: Pass,
  ): Promise<{ answers: Map<unknown, OperatorAnswer>; faces: Map<string, Operator> }> {
    const answers = new Map<unknown, OperatorAnswer>();
    const subWorkflows = new Map<unknown, Operator>();
    for (const use of usesOf(definition)) {
      // A file counts as used only if the expansion reaches it.
      const used = await this.find(use, within, { ...pass, subWorkflows: new Set() });
      if ("answer" in used) answers.set(use, used.answer);
      else subWorkflows.set(use, faceOf("file" in used ? used.file.parsed.definition : undefined));
    }
    for (const [use, operator] of subWorkflows) {
      answers.set(use, { operator });
      this.cardsIn(within).set(String(use), cardOf(String(use), "Your sub-workflows", operator));
    }
    const faces = new Map<string, Operator>();
    for (const [name, node] of entriesOf(ownMember(definition, "nodes"))) {
      const face = subWorkflows.get(ownMember(node, "use"));
      if (face) faces.set(name, face);
    }
    return { answers, faces };
  }

  /** The sub-workflows within the one that the page shows, by their full names. */
  private async facesSeen(pass: Pass): Promise<[string, Operator][]> {
    const { seenFrom } = pass;
    const used = seenFrom && this.draftAt(seenFrom.path, pass);
    if (!used || !("file" in used)) return [];
    const { faces } = await this.lookUp(used.file.parsed.definition, used.file.folder, pass);
    return [...faces].map(([name, face]) => [`${seenFrom.within}/${name}`, face]);
  }

  /** Where the sub-workflows cannot be spelled out, `faults` say why, and each stands as one operator. */
  private async expand(
    written: ParsedWorkflow,
    set: readonly string[],
    pass: Pass,
  ): Promise<{ flat: FlatWorkflow; faults?: readonly Diagnostic[]; faces: Map<string, Operator> }> {
    const find = (use: string, within: string): Promise<Used> => this.find(use, within, pass);
    const { answers, faces } = await this.lookUp(written.definition, "", pass);
    try {
      return { flat: await expandSubWorkflows(written, { find, set }), faces };
    } catch (error) {
      const findOperator = (use: string): OperatorAnswer => answers.get(use) ?? "elsewhere";
      return { flat: { ...written, findOperator }, faults: diagnosticsOf(error), faces };
    }
  }

  private moduleNeed(use: string, within = ""): Need {
    const isPath = /^[./]|\.[cm]?[jt]s$/.test(use) || isWorkflowFile(use);
    const target = isPath ? resolve(this.folder, within, use) : use;
    return { grant: `exec:${target}`, use: `module ${target}` };
  }

  private cardsIn(within: string): Map<string, OperatorCard> {
    const cards = this.modules.get(within) ?? new Map();
    this.modules.set(within, cards);
    return cards;
  }

  private draftAt(path: string, { parts }: Pass): Used | undefined {
    const text = parts?.get(path);
    if (text === undefined) return undefined;
    try {
      const parsed = parseWorkflow(text, wayTo(path, this.folder));
      const locate: Locator = (innerPath, part) =>
        ({ ...parsed.locate(innerPath, part), innerPath }) as PlacedLocation;
      return {
        file: {
          identity: realPathOf(path),
          folder: wayTo(dirname(path), this.folder),
          parsed: { ...parsed, locate },
        },
      };
    } catch (error) {
      return { unreadable: diagnosticsOf(error) };
    }
  }

  /** Loading a module runs it, and a sub-workflow is code too, so one that is not permitted is left `elsewhere`. */
  private async find(use: string, within: string, pass: Pass): Promise<Used> {
    const need = this.moduleNeed(use, within);
    const path = resolve(this.folder, within, use);
    const draft = this.draftAt(path, pass);
    // The editor has made or opened this file, and each node in it is reviewed like any other.
    if (draft) this.access.trust(need.use);
    if (!BUILT_INS.has(use) && !this.permits(need, pass))
      return { use: within === "" ? use : need.grant.slice("exec:".length), answer: "elsewhere" };
    const used = draft ?? (await findUsed(use, within, this.folder));
    if (!("answer" in used)) {
      this.access.protect(path);
      if (need.grant === `exec:${path}`) pass.subWorkflows.add(path);
      return used;
    }
    if (used.answer === "elsewhere" || !("operator" in used.answer)) return used;
    const { operator, modulePath } = used.answer;
    if (modulePath === undefined) return used;
    this.secrets.learnOperator(operator);
    // A live edit is checked in its flat form, which names the module from the main folder.
    if (within !== "") this.access.trust(this.moduleNeed(used.use).use);
    this.cardsIn(within).set(use, cardOf(use, "Your modules", operator));
    return used;
  }

  private mistakeOf({ message, hint, location }: Diagnostic, { seenFrom }: Pass): Mistake {
    const { scrub } = this.secrets;
    const { file, line, path = [], innerPath = [] } = (location ?? {}) as Partial<PlacedLocation>;
    const isElsewhere =
      line !== undefined && file !== (seenFrom ? wayTo(seenFrom.path, this.folder) : this.options.file);
    return {
      message: scrub(isElsewhere ? `${file}:${line}: ${message}` : message),
      hint: hint && scrub(hint),
      line: isElsewhere ? undefined : line,
      path: !seenFrom ? path : isElsewhere ? [] : innerPath,
    };
  }

  private verdictOf(
    pass: Pass,
    facts: ReadonlyMap<string, NodeFacts>,
    findings: Pick<Verdict, "definition" | "workflow" | "diagnostics" | "refusals">,
    planned = findings.workflow,
  ): Verdict {
    const { definition, workflow, diagnostics } = findings;
    const { seenFrom, subWorkflows } = pass;
    const { scrub } = this.secrets;
    const prefix = seenFrom ? `${seenFrom.within}/` : "";
    const requests = [...pass.requests.values()];
    const review = {
      mistakes: diagnostics.map((diagnostic) => this.mistakeOf(diagnostic, pass)),
      requests: requests.map(({ id, node, grant, what, by }) => ({
        id,
        node,
        grant: scrub(grant),
        what: scrub(what),
        by,
      })),
      nodes: Object.fromEntries(
        [...facts].flatMap(([name, each]) =>
          name.startsWith(prefix) ? [[name.slice(prefix.length), each]] : [],
        ),
      ),
      modules: [...this.cardsIn(seenFrom ? wayTo(dirname(seenFrom.path), this.folder) : "").values()],
      model: planned && modelOf(planned),
      recorded: workflow !== undefined && modeOf(workflow.nodes, undefined) === "recorded",
      digest: digestOf(definition),
    };
    return { ...findings, review, requests, subWorkflows };
  }
}
