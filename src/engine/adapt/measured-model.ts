import type { Micros } from "../../core/time.ts";
import { type Aim, aimOf, missOf, type Score } from "../../planner/aim.ts";
import { Evaluation } from "../../planner/evaluation.ts";
import { checkLoops } from "../../planner/loops.ts";
import { type Model, modelOf, type Option } from "../../planner/model.ts";
import type { Choice, Demand } from "../../planner/placement/demand.ts";
import { PLACED } from "../../planner/placement/judge.ts";
import { planWorkflow } from "../../planner/plan.ts";
import type { Cost } from "../../planner/rules.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import type { Behaviors } from "../run/version.ts";
import { type Margin, NO_MARGIN } from "./delays.ts";
import { type Conditions, delayOf, type Forecast, Forecaster, type Layout } from "./forecast.ts";
import { keyOf, NodeCosts, type Setting } from "./node-costs.ts";
import { Rate } from "./rate.ts";
import { type Scored, search } from "./search.ts";

/** Where no behavior of a node states a precision, each is taken to keep this share of the one before. */
const ASSUMED_PRECISION = 0.95;
const PLANNING_BUDGET = 100_000;

/** How demanding a search is. */
export interface Standard {
  /** The share of each limit on a measured cost that a plan may use. */
  readonly room: number;
  readonly utilization: number;
  /** As in `NodeCosts.estimate`. */
  readonly doubt: number;
}

/** What has been measured of one node. It outlives edits that leave the node's operator and behaviors alone. */
export class Watched {
  readonly costs = new NodeCosts();
  readonly rate = new Rate();
  /** Objects that entered before this had another plan upstream. */
  inputSince: Micros = -Infinity;
  setting: Setting | undefined;
  ruledHertz = 0;
  ruledBytes = 0;
  /** The size of its results over what the rules say, where a reader has seen one. */
  bytesFactor = 1;
}

function ranked(node: WorkflowNode): WorkflowNode {
  if (node.behaviors.some(({ rules }) => rules.precision !== undefined)) return node;
  const behaviors = node.behaviors.map((behavior, rank) => ({
    ...behavior,
    rules: { ...behavior.rules, precision: ASSUMED_PRECISION ** rank },
  }));
  return { ...node, behaviors };
}

function scaled({ perInput, perOutput, fixed, curve }: Cost, factor: number): Partial<Cost> {
  if (curve) return { curve: curve.map(([x, y]) => [x, y * factor]) };
  return { perInput: perInput * factor, perOutput: perOutput * factor, fixed: fixed * factor };
}

/** A workflow's model as the measurements correct it, and the plan that runs. */
export class MeasuredModel {
  readonly workflow: Workflow;
  readonly model: Model;
  readonly aim: Aim;
  readonly delayLimitMs: number;
  readonly watched: readonly Watched[];
  choice: Choice = [];
  margin: Margin = NO_MARGIN;
  layout: Layout;
  private readonly forecaster: Forecaster;

  constructor(workflow: Workflow, layout: Layout, earlier?: MeasuredModel) {
    this.workflow = { ...workflow, nodes: workflow.nodes.map(ranked) };
    this.model = modelOf(this.workflow);
    this.aim = aimOf(workflow);
    checkLoops(this.model, this.aim, true);
    this.delayLimitMs = workflow.goal?.atMost?.delay ?? Infinity;
    this.forecaster = new Forecaster(this.model);
    this.layout = layout;
    this.watched = workflow.nodes.map((node) => earlier?.watchedLike(node) ?? new Watched());
  }

  /** Whether no plan could better this one, whatever the costs. */
  isIdeal(choice: Choice): boolean {
    const { measure, maximize } = this.aim;
    if (PLACED.has(measure)) return this.model.domains.every(({ length }) => length === 1);
    const bound = new Evaluation(this.model, maximize ? "most" : "least").sweep(this.model.domains);
    return this.forecast(choice).outcome[measure] === bound.outcome[measure];
  }

  choiceOf(behaviors: Behaviors): Choice {
    return this.model.domains.map((options, node) => {
      const wanted = behaviors[this.workflow.nodes[node]?.name ?? ""];
      return Math.max(
        0,
        options.findIndex(({ behavior }) => behavior.name === wanted),
      );
    });
  }

  behaviorsOf(choice: Choice): Behaviors {
    return Object.fromEntries(
      this.workflow.nodes.flatMap(({ name }, node) => {
        const behavior = this.model.domains[node]?.[choice[node] as number]?.behavior.name;
        return behavior === undefined ? [] : [[name, behavior]];
      }),
    );
  }

  run(choice: Choice, now: Micros): void {
    this.choice = choice;
    const { hertz, outBytes } = this.forecaster.lookAt(choice);
    for (const [node, watched] of this.watched.entries()) {
      const setting = this.forecaster.settings[node] as Setting;
      const ruledHertz = hertz[node] as number;
      if (watched.setting && watched.setting.input !== setting.input) watched.inputSince = now;
      if (ruledHertz !== watched.ruledHertz) {
        watched.rate.restart(watched.rate.hertz && this.rateOf(node, ruledHertz));
      }
      watched.costs.enter(setting);
      watched.setting = setting;
      watched.ruledHertz = ruledHertz;
      watched.ruledBytes = outBytes[node] as number;
    }
  }

  /** A node has been given an object of this size, under the plan that runs. */
  noteInput(node: number, bytes: number): void {
    const senders = (this.model.nodes[node]?.inputs ?? []).map((from) => this.watched[from] as Watched);
    const ruledBytes = senders.reduce((sum, sender) => sum + sender.ruledBytes, 0);
    if (ruledBytes > 0) for (const sender of senders) sender.bytesFactor = bytes / ruledBytes;
  }

  /** For one search: what each choice would ask of the machines that its nodes are on now. */
  demands(): (choice: Choice) => Demand {
    const conditions = this.conditions(0);
    return (choice) => this.forecaster.demandOf(choice, conditions);
  }

  forecast(choice: Choice, doubt = 0): Forecast {
    return this.forecaster.forecast(choice, this.conditions(doubt), this.layout);
  }

  /** The plan that runs, with these times for its nodes in place of any estimate. */
  present(time: "measuredMs" | "calmMs"): Forecast {
    const timeOf = (node: number): number => this.watched[node]?.costs[time] ?? 0;
    return this.forecaster.forecast(this.choice, { ...this.conditions(0), timeOf }, this.layout);
  }

  scoreOf(forecast: Forecast, { room, utilization }: Standard): Score {
    const outcome = { ...forecast.outcome, delay: delayOf(forecast, this.margin, "slow") };
    let miss = Math.max(0, forecast.utilization / utilization - 1);
    for (const limit of this.aim.limits) {
      const isTightened = limit.kind === "atMost" && PLACED.has(limit.measure);
      miss += missOf(limit, outcome[limit.measure] / (isTightened ? room : 1));
    }
    const value = outcome[this.aim.measure];
    return { miss, cost: this.aim.maximize ? -value : value, resource: outcome.resource };
  }

  best(standard: Standard): Scored {
    const conditions = this.conditions(standard.doubt);
    let corrected: Workflow | undefined;
    return search({
      domains: this.model.domains,
      start: this.choice,
      scoreOf: (choice) => this.scoreOf(this.forecaster.forecast(choice, conditions, this.layout), standard),
      propose: (share) => {
        corrected ??= this.corrected(standard.doubt);
        return this.propose(corrected, share, standard);
      },
    });
  }

  /** The workflow with each delay rule scaled to what its behavior is now expected to take. */
  corrected(doubt = 0): Workflow {
    const { timeOf } = this.conditions(doubt);
    const nodes = this.workflow.nodes.map((source, node) => {
      if (source.inputs.length === 0) return source;
      const behaviors = (this.model.domains[node] as Option[]).map(
        ({ behavior, delay, resource }, option) => {
          this.forecaster.lookAt(this.choice.with(node, option));
          const setting = this.forecaster.settings[node] as Setting;
          const rule = behavior.rules.delay ? delay : resource;
          const ms = timeOf(node, setting);
          const isScaled = setting.ruledMs > 0;
          return {
            ...behavior,
            rules: { ...behavior.rules, delay: isScaled ? scaled(rule, ms / setting.ruledMs) : ms },
          };
        },
      );
      return { ...source, behaviors };
    });
    return { ...this.workflow, nodes };
  }

  private propose(corrected: Workflow, share: number, standard: Standard): Choice {
    const { goal } = this.workflow;
    const { workMs, sensingMs, utilization } = this.forecast(this.choice);
    const allowedMs = Math.min(
      this.delayLimitMs * standard.room - Math.max(0, this.margin.usualMs) - this.margin.tailMs,
      sensingMs + (workMs * standard.utilization) / utilization || Infinity,
    );
    const atMost = {
      ...goal?.atMost,
      ...(allowedMs < Infinity && { delay: Math.max(0, allowedMs * share) }),
    };
    const tightened = { ...corrected, goal: { ...goal, atMost } };
    return this.choiceOf(planWorkflow(tightened, { budget: PLANNING_BUDGET, tolerateLoops: true }).behaviors);
  }

  private rateOf(node: number, ruledHertz: number): number {
    const { rate, ruledHertz: ruledNow } = this.watched[node] as Watched;
    return (rate.hertz ?? 0) * (ruledNow > 0 ? ruledHertz / ruledNow : 1);
  }

  /** It remembers its answers, so it serves for one search. */
  private conditions(doubt: number): Conditions {
    const times = this.watched.map(() => new Map<number, number>());
    return {
      bytesOf: (node, ruledBytes) => ruledBytes * (this.watched[node] as Watched).bytesFactor,
      rateOf: (node, ruledHertz) => this.rateOf(node, ruledHertz),
      scatterOf: (node, setting) => (this.watched[node] as Watched).costs.scatterOf(setting),
      timeOf: (node, setting) => {
        const key = keyOf(setting);
        const ms = times[node]?.get(key) ?? (this.watched[node] as Watched).costs.estimate(setting, doubt);
        times[node]?.set(key, ms);
        return ms;
      },
    };
  }

  private watchedLike({ name, operator, behaviors }: WorkflowNode): Watched | undefined {
    const node = this.workflow.nodes.findIndex((each) => each.name === name);
    const before = this.workflow.nodes[node];
    const names = (list: WorkflowNode["behaviors"]): string => list.map((behavior) => behavior.name).join();
    const isAlike = before && before.operator === operator && names(before.behaviors) === names(behaviors);
    return isAlike ? this.watched[node] : undefined;
  }
}
