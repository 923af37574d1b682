import type { Rules } from "../core/behavior.ts";
import { type Plan, planWorkflow } from "../planner/plan.ts";
import type { Workflow } from "../workflow/graph.ts";
import { applyOrder } from "../workflow/orders.ts";
import { isAdaptable } from "./adapt/adaptable.ts";
import type { Adapter } from "./adapt/adapter.ts";
import type { Behaviors } from "./adapt/measured-model.ts";
import { checkControls, listenToControls } from "./controls.ts";
import { behaviorOf, Engine, type EngineOptions, refuseUnrunnable } from "./engine.ts";
import { Revision } from "./revision.ts";
import { canTakeOver } from "./run/node-changes.ts";
import { gaugeSensor } from "./sensors/sensor-gauge.ts";
import type { SensorTask } from "./sensors/sensor-task.ts";

/** Live objects wait while the planner works, and a hard graph could keep it for seconds. */
const LIVE_BUDGET = 1_000_000;

export interface ConductorOptions extends Omit<EngineOptions, "behaviors"> {
  /** False keeps to the plan that the rules give, whatever the run measures. */
  readonly adapt?: boolean;
  /** Lays a profile's rules over a workflow's own. */
  profiled?(workflow: Workflow): Workflow;
}

/** Decides what an engine runs: it plans, adapts, obeys `control` nodes, and brings in edits. */
export class Conductor {
  readonly engine: Engine;
  workflow: Workflow;
  plan: Plan;
  private readonly options: ConductorOptions;
  /** The rates and sizes of sensors that the workflow leaves unsaid. */
  private readonly gauged = new Map<string, Rules>();
  private readonly epilogues: (() => Promise<void>)[] = [];
  private concluded: Promise<void> | undefined;
  private announced: Behaviors = {};
  private isLive = false;
  private warnedOfMiss = false;
  private adapter: Adapter | undefined;
  /** Loaded only by the runs that may adapt. */
  private adaptation: typeof import("./adapt/adapter.ts") | undefined;

  constructor(workflow: Workflow, options: ConductorOptions) {
    checkControls(workflow);
    this.workflow = workflow;
    this.options = options;
    this.plan = this.planFor(workflow);
    this.engine = new Engine(workflow, { ...options, behaviors: this.plan.behaviors });
  }

  start(): Promise<void> {
    return this.engine.start(async () => {
      this.isLive = this.engine.mode !== "recorded";
      if (this.options.adapt !== false && this.isLive) this.adaptation = await import("./adapt/adapter.ts");
      await this.follow("as planned");
    });
  }

  /** The workflow with all that is known of its costs: the profile, the sensors' rates, and the run's own times. */
  modelled(): Workflow {
    return this.adapter?.controller.measuredModel.corrected() ?? this.ruled(this.workflow);
  }

  /** Registers work for when the engine has closed, however it ended. */
  afterwards(epilogue: () => Promise<void>): void {
    this.epilogues.push(epilogue);
  }

  /** Settles as the engine does, once that work is done too. */
  finished(): Promise<void> {
    this.concluded ??= this.engine.finished.finally(() =>
      Promise.all(this.epilogues.map((epilogue) => epilogue())),
    );
    return this.concluded;
  }

  /** Changes pins, the goal or adjustable parameters, as docs/reloading.md describes. Throws a `MistakeError`. */
  obey(order: unknown, from: string): void {
    const workflow = applyOrder(this.workflow, order);
    this.plan = this.planFor(workflow);
    this.workflow = workflow;
    this.enact(`as ${from} asked`);
  }

  /**
   * Lets an edited workflow take over, and loses no object. False means that it cannot, and must be started
   * afresh. If it throws, the old workflow is still running.
   */
  async revise(workflow: Workflow): Promise<boolean> {
    refuseUnrunnable(workflow);
    checkControls(workflow);
    let tookOver = false;
    await this.engine.alter(async () => {
      const plan = this.planFor(workflow);
      if (!this.engine.sensors.active || !canTakeOver(this.workflow, workflow, this.options.pace)) return;
      const changed = await new Revision(this.engine, workflow, plan.behaviors).apply();
      tookOver = true;
      this.workflow = workflow;
      for (const name of changed) this.gauged.delete(name);
      this.plan = this.planFor(workflow);
      this.options.report({ type: "reload", changed });
      await this.follow("after the edit");
    });
    return tookOver;
  }

  private planFor(workflow: Workflow): Plan {
    const budget = this.isLive ? LIVE_BUDGET : undefined;
    return planWorkflow(this.ruled(workflow), { tolerateLoops: true, budget });
  }

  private ruled(workflow: Workflow): Workflow {
    const nodes = (this.options.profiled?.(workflow) ?? workflow).nodes.map((node) => {
      const gauged = this.gauged.get(node.name);
      if (!gauged) return node;
      return {
        ...node,
        behaviors: node.behaviors.map((each) => ({ ...each, rules: { ...gauged, ...each.rules } })),
      };
    });
    return { ...workflow, nodes };
  }

  /** For sensors that are open: plans again once those that the goal depends on have been measured. */
  private async follow(reason: string): Promise<void> {
    listenToControls(this.engine.graph.processors, (order, from) => this.obey(order, from));
    const unmeasured = new Set(this.plan.unmeasured.map(({ node }) => node));
    if (unmeasured.size === 0) this.enact(reason);
    else this.adapter?.revise(this.ruled(this.workflow), this.plan.behaviors);
    for (const name of [...unmeasured]) {
      await gaugeSensor(this.engine, this.engine.part(name) as SensorTask, (rules) => {
        this.gauged.set(name, rules);
        unmeasured.delete(name);
        if (unmeasured.size > 0) return;
        this.plan = this.planFor(this.workflow);
        this.enact("with the sensors' measured rates and sizes");
      });
    }
  }

  /** Starts on `plan`, or on what the run's measurements make of it. */
  private enact(reason: string): void {
    const { plan, engine, adaptation } = this;
    if (missesGoal(plan) && !this.warnedOfMiss) {
      const message =
        'No plan meets the goal, so the closest one runs. "tutti plan" shows what is in the way.';
      this.options.report({ type: "warning", message });
    }
    this.warnedOfMiss = missesGoal(plan);
    if (!adaptation || !isAdaptable(this.workflow, engine.mode)) {
      this.adapter?.close();
      this.adapter = undefined;
    } else if (this.adapter) this.adapter.revise(this.ruled(this.workflow), plan.behaviors);
    else {
      const switchTo = (behaviors: Behaviors, why: string): void => this.switchTo(behaviors, why);
      this.adapter = new adaptation.Adapter(engine, this.ruled(this.workflow), plan.behaviors, switchTo);
    }
    this.switchTo(this.adapter?.controller.behaviors ?? plan.behaviors, reason);
  }

  private switchTo(behaviors: Behaviors, reason: string): void {
    const { engine } = this;
    for (const node of this.workflow.nodes) {
      // In the middle of a reload, the graph and the workflow may differ.
      const part = engine.graph.find(node.name);
      if (part && part.node.operator === node.operator) {
        engine.setBehavior(node.name, behaviorOf(node, behaviors));
      }
    }
    if (!isSame(behaviors, this.plan.behaviors)) {
      const modelled = this.modelled();
      const nodes = modelled.nodes.map((node) => ({ ...node, pin: behaviors[node.name] }));
      this.plan = planWorkflow({ ...modelled, nodes }, { tolerateLoops: true });
    }
    if (isSame(behaviors, this.announced)) return;
    this.announced = behaviors;
    this.options.report({ type: "plan", behaviors, reason });
  }
}

function isSame(a: Behaviors, b: Behaviors): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

function missesGoal({ status }: Plan): boolean {
  return status !== "optimal" && status !== "feasible";
}
