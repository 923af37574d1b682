import type { Rules } from "../../core/behavior.ts";
import type { Eventually } from "../../core/eventually.ts";
import { allOf } from "../../core/eventually.ts";
import { planWorkflow } from "../../planner/plan.ts";
import type { Plan } from "../../planner/report.ts";
import type { Behavior, Workflow, WorkflowNode } from "../../workflow/graph.ts";

import { isAdaptable } from "../adapt/adaptable.ts";
import type { Adapter } from "../adapt/adapter.ts";
import { ThreadChanges } from "../adapt/thread-changes.ts";
import { gaugeSensor } from "../sensors/sensor-gauge.ts";
import { SensorTask } from "../sensors/sensor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import { Orders } from "./orders.ts";
import type { RunController } from "./run-controller.ts";
import type { Behaviors } from "./version.ts";
import { behaviorOf, warningOfMiss } from "./version.ts";

/** Live objects wait while the planner works, and a hard graph could keep it for seconds. */
const LIVE_BUDGET = 1_000_000;

function isSame(a: Behaviors, b: Behaviors): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/**
 * Chooses the behaviors that run, and the threads and peers that they run on, from the goal, the orders and the measured costs.
 *
 * One peer, the leader, plans and writes its choice into the run state. Every peer's tasks follow that. The
 * leader is the origin, or in a deployed workflow the owner of its last node, which no plan moves. A leader
 * needs no history, so whoever takes that node over can lead.
 */
export class Planning {
  adapter: Adapter | undefined;
  readonly threads: ThreadChanges;
  private readonly run: RunController;
  private orders: Orders;
  private nodes: { readonly of: Workflow; readonly byName: ReadonlyMap<string, WorkflowNode> } | undefined;
  private planned:
    | { readonly plan: Plan; readonly behaviors: Behaviors; readonly workflow: Workflow }
    | undefined;
  /** What this peer last planned from, while it leads. */
  private basis: number | undefined;
  private announced: Behaviors = {};
  private warnedOfMiss = false;
  private isEdited = false;

  constructor(run: RunController) {
    this.run = run;
    this.threads = new ThreadChanges(run);
    this.orders = new Orders(run.state, run.version);
  }

  /** The running version's, with the orders that it has been given. */
  get workflow(): Workflow {
    return this.orders.workflow;
  }

  get behaviors(): Behaviors {
    const { state, version } = this.run;
    const decided = state.get("plan");
    return decided?.serial === version.serial ? decided.value.behaviors : version.behaviors;
  }

  /** What the model makes of the behaviors that run. */
  get plan(): Plan {
    const { behaviors, workflow } = this;
    if (this.planned?.behaviors === behaviors && this.planned.workflow === workflow) return this.planned.plan;
    const byRules = this.planFor(workflow);
    const modelled = isSame(byRules.behaviors, behaviors) ? undefined : this.modelled();
    const nodes = modelled?.nodes.map((node) => ({ ...node, pin: behaviors[node.name] })) ?? [];
    const plan = modelled ? planWorkflow({ ...modelled, nodes }, { tolerateLoops: true }) : byRules;
    this.planned = { plan, behaviors, workflow };
    return plan;
  }

  /** The node whose owner leads, where there is no origin. */
  get leadingNode(): string | undefined {
    const { peers, version } = this.run;
    return peers && peers.origin === undefined ? version.workflow.nodes.at(-1)?.name : undefined;
  }

  get leader(): string | undefined {
    const { peers, self, state } = this.run;
    const { leadingNode } = this;
    return leadingNode === undefined ? (peers?.origin ?? self) : state.ownerOf(leadingNode)?.peer;
  }

  /** Whether behaviors follow the measured costs. If not, those decide only where nodes run. */
  get holdsGoal(): boolean {
    const { peers, mode, options } = this.run;
    return !!options.createAdapter && peers?.costs.adapts !== false && isAdaptable(this.workflow, mode);
  }

  /** A node, with the parameters and the pin that orders have given it. */
  node(name: string): WorkflowNode {
    const { workflow } = this;
    if (this.nodes?.of !== workflow)
      this.nodes = { of: workflow, byName: new Map(workflow.nodes.map((node) => [node.name, node])) };
    return this.nodes.byName.get(name) ?? this.run.graph.node(name);
  }

  behaviorOf(name: string): Behavior {
    const node = this.node(name);
    return behaviorOf(node, node.pin === undefined ? this.behaviors : { [name]: node.pin });
  }

  /** The workflow with all that is known of its costs: the profile, the sensors' rates, and the run's own times. */
  modelled(): Workflow {
    const controller = this.holdsGoal ? this.adapter?.controller : undefined;
    return controller?.measuredModel.corrected() ?? this.ruled(this.workflow);
  }

  planFor(workflow: Workflow): Plan {
    const budget = this.run.mode === "recorded" ? undefined : LIVE_BUDGET;
    return planWorkflow(this.ruled(workflow), { tolerateLoops: true, budget });
  }

  /** Changes pins, the goal or adjustable parameters, as docs/reloading.md describes. Throws a `MistakeError`. */
  obey(order: unknown, from: string): void {
    this.orders.give(order, from);
    this.review();
  }

  /** A new version has taken over, which undoes the orders. */
  restart(): void {
    this.orders = new Orders(this.run.state, this.run.version);
    this.basis = undefined;
    this.isEdited = true;
  }

  /** Measures those of these open sensors that the goal depends on, and those in `again` that were measured before. */
  gauge(sensors: readonly string[], again: readonly string[] = []): Eventually {
    const { state, version, tasks } = this.run;
    const isDue = (name: string): boolean =>
      state.get("gauged", name) ? again.includes(name) : version.unmeasured?.includes(name) === true;
    return allOf(
      sensors.filter(isDue).map((name) => {
        const { task, group } = tasks.placed.get(name) ?? {};
        const onMeasured = (rules: Rules): void => state.decide("gauged", rules, 0, name);
        return group && task instanceof SensorTask ? gaugeSensor(group, task, onMeasured) : undefined;
      }),
    );
  }

  /** Follows the run state: takes in orders, plans again if this peer leads, and sets the tasks' behaviors. */
  review(): void {
    const { run } = this;
    for (const message of this.orders.catchUp()) run.options.report({ type: "warning", message });
    const hasThreadsToChoose =
      run.peers?.costs.adapts !== false && this.workflow.nodes.some((node) => this.threads.mayChange(node));
    const adapts = this.holdsGoal || hasThreadsToChoose || run.state.get("strained") !== undefined;
    if (!adapts) this.adapter?.close();
    this.adapter = adapts ? (this.adapter ?? run.options.createAdapter?.(run)) : undefined;
    if (this.leader === run.self) this.lead();
    else if (this.basis !== undefined) {
      this.adapter?.resign();
      this.basis = undefined;
    }
    this.follow();
  }

  /** Says that no plan meets the goal, unless that has been said, or the sensors have yet to be measured. */
  warnOf(plan: Plan): void {
    const miss = plan.unmeasured.length === 0 ? warningOfMiss(plan) : undefined;
    if (miss && !this.warnedOfMiss) this.run.options.report(miss);
    this.warnedOfMiss = miss !== undefined;
  }

  /** On the leader: writes a plan into the run state, and has the tasks here follow it. */
  switchTo(behaviors: Behaviors, reason: string): void {
    const { state, version } = this.run;
    const decided = state.get("plan");
    const basis = this.basis ?? 0;
    const isNews = decided?.serial !== version.serial || decided.value.basis !== basis;
    if (isNews || !isSame(behaviors, this.behaviors))
      state.decide("plan", { behaviors, reason, basis }, version.serial);
    this.follow();
  }

  private lead(): void {
    const { state, version } = this.run;
    const orders = state.all("order").filter(({ serial }) => serial === version.serial);
    const gauges = state.all("gauged");
    const basis = [...orders, ...gauges, ...state.all("strained")].reduce((sum, { count }) => sum + count, 0);
    const decided = state.get("plan");
    const isCurrent = decided?.serial === version.serial && decided.value.basis === basis;
    // A leader on the other side of a cut that has healed may have had the last word.
    if (basis === this.basis && isCurrent) this.adapter?.follow(decided.value.behaviors);
    const awaitsGauges =
      version.unmeasured?.some((name) => !state.get("gauged", name)) && orders.length === 0;
    if (basis === this.basis || (awaitsGauges && !this.adapter?.controller)) return;
    this.basis = basis;

    const plan = basis === 0 ? undefined : this.planFor(this.workflow);
    if (plan) this.warnOf(plan);
    const planned = isCurrent ? decided.value.behaviors : (plan ?? version).behaviors;
    const ruled = this.ruled(this.workflow);
    const { holdsGoal } = this;
    const nodes = ruled.nodes.map((node) =>
      !holdsGoal || version.keptOpen?.includes(node.name)
        ? { ...node, pin: node.pin ?? planned[node.name] }
        : node,
    );
    const chosen =
      this.adapter?.lead({ ...ruled, nodes, goal: holdsGoal ? ruled.goal : undefined }, planned) ?? planned;
    this.switchTo(chosen, this.reasonFor(orders.at(-1)?.count ?? 0, gauges.at(-1)?.count ?? 0));
  }

  private reasonFor(lastOrder: number, lastGauge: number): string {
    if (lastOrder > lastGauge) return `as ${this.orders.from} asked`;
    const isGaugeNew = lastGauge > (this.run.state.get("plan")?.count ?? 0);
    if (isGaugeNew) return "with the sensors' measured rates and sizes";
    return this.isEdited ? "after the edit" : "as planned";
  }

  private follow(): void {
    const { tasks, state, version, options } = this.run;
    for (const [name, { task, group }] of tasks.placed) {
      // In the middle of an edit, a task may already be another version's.
      if (task.node.operator !== this.run.graph.find(name)?.operator) continue;
      if (task instanceof ProcessorTask) task.setBehavior(this.behaviorOf(name));
      else group?.setBehavior(task, this.behaviorOf(name));
    }
    this.threads.follow();
    const decided = state.get("plan");
    if (decided?.serial !== version.serial || isSame(decided.value.behaviors, this.announced)) return;
    this.announced = decided.value.behaviors;
    options.report({ type: "plan", behaviors: this.announced, reason: decided.value.reason });
  }

  private ruled(workflow: Workflow): Workflow {
    const { state, version } = this.run;
    const nodes = (version.profiled?.(workflow) ?? workflow).nodes.map((node) => {
      const gauged = node.inputs.length === 0 && state.get("gauged", node.name)?.value;
      if (!gauged) return node;
      const behaviors = node.behaviors.map((each) => ({ ...each, rules: { ...gauged, ...each.rules } }));
      return { ...node, behaviors };
    });
    return { ...workflow, nodes };
  }
}
