import { suggest } from "../core/suggest.ts";
import type { Workflow } from "../workflow/graph.ts";
import { aimOf } from "./aim.ts";
import { searchExactly } from "./exact.ts";
import { searchExhaustively } from "./exhaustive.ts";
import { checkLoops } from "./loops.ts";
import { mistake, modelOf } from "./model.ts";
import { checkForQstream, searchAsQstream } from "./qstream.ts";
import { type Plan, reportOf } from "./report.ts";

export type { Plan } from "./report.ts";

const METHODS = ["exact", "qstream", "exhaustive"] as const;
export type Method = (typeof METHODS)[number];

const SEARCHES = { exact: searchExactly, qstream: searchAsQstream, exhaustive: searchExhaustively };

export const DEFAULT_BUDGET = 150_000_000;

/** Whoever asks to try every plan expects to wait. */
const EXHAUSTIVE_FACTOR = 4;

export interface PlanOptions {
  readonly method?: Method;
  /** How many steps the search may take, each about one behavior looked at once. */
  readonly budget?: number;
  /** For a run: a loop whose size or rate has no fixed point is a mistake only if the goal depends on it. */
  readonly tolerateLoops?: boolean;
}

/** Picks a behavior for each node. The same input always gives the same plan. */
export function planWorkflow(workflow: Workflow, options: PlanOptions = {}): Plan {
  const { method = "exact", budget = DEFAULT_BUDGET * (method === "exhaustive" ? EXHAUSTIVE_FACTOR : 1) } =
    options;
  if (!METHODS.includes(method))
    throw mistake(`There is no method "${method}".`, suggest(`${method}`, METHODS), undefined);
  if (!(budget >= 0))
    throw mistake(`The budget cannot be ${budget}.`, "Give a number of steps, zero or more.", undefined);
  const model = modelOf(workflow);
  const aim = aimOf(workflow);
  if (method === "qstream") checkForQstream(model, aim, workflow);
  checkLoops(model, aim, options.tolerateLoops ?? false);
  if (model.domains.every((domain) => domain.length === 1)) {
    return reportOf(model, aim, { choice: model.domains, proven: true, work: 0 });
  }
  return reportOf(model, aim, SEARCHES[method](model, aim, budget));
}
