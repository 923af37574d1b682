import type { Rules } from "../core/behavior.ts";
import { type Plan, planWorkflow } from "../planner/plan.ts";
import type { Workflow } from "../workflow/graph.ts";
import { applyOrder } from "../workflow/orders.ts";
import { checkControls, listenToControls } from "./controls.ts";
import { behaviorOf, Engine, type EngineOptions, refuseUnrunnable } from "./engine.ts";
import { canTakeOver } from "./node-changes.ts";
import { Revision } from "./revision.ts";
import { gaugeSensor } from "./sensor-gauge.ts";
import type { Sensor } from "./sensors/sensor.ts";

export type ConductorOptions = Omit<EngineOptions, "behaviors">;

/** Decides what an engine runs: it plans, obeys `control` nodes, and brings in edits. */
export class Conductor {
  readonly engine: Engine;
  workflow: Workflow;
  plan: Plan;
  private readonly options: ConductorOptions;
  /** The rates and sizes of sensors that the workflow leaves unsaid. */
  private readonly gauged = new Map<string, Rules>();
  private readonly epilogues: (() => Promise<void>)[] = [];
  private concluded: Promise<void> | undefined;
  private announced: Plan | undefined;

  constructor(workflow: Workflow, options: ConductorOptions) {
    checkControls(workflow);
    this.workflow = workflow;
    this.options = options;
    this.plan = this.planFor(workflow);
    this.engine = new Engine(workflow, { ...options, behaviors: this.plan.behaviors });
  }

  start(): Promise<void> {
    return this.engine.start(() => this.follow("as planned"));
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
    const nodes = workflow.nodes.map((node) => {
      const gauged = this.gauged.get(node.name);
      if (!gauged) return node;
      return {
        ...node,
        behaviors: node.behaviors.map((each) => ({ ...each, rules: { ...gauged, ...each.rules } })),
      };
    });
    return planWorkflow({ ...workflow, nodes }, { tolerateLoops: true });
  }

  /** For sensors that are open: plans again once those that the goal depends on have been measured. */
  private async follow(reason: string): Promise<void> {
    listenToControls(this.engine.graph.processors, (order, from) => this.obey(order, from));
    const unmeasured = new Set(this.plan.unmeasured.map(({ node }) => node));
    if (unmeasured.size === 0) this.enact(reason);
    for (const name of [...unmeasured]) {
      await gaugeSensor(this.engine, this.engine.part(name) as Sensor, (rules) => {
        this.gauged.set(name, rules);
        unmeasured.delete(name);
        if (unmeasured.size > 0) return;
        this.plan = this.planFor(this.workflow);
        this.enact("with the sensors' measured rates and sizes");
      });
    }
  }

  private enact(reason: string): void {
    const { plan, announced, engine, options } = this;
    const { behaviors } = plan;
    for (const node of this.workflow.nodes) {
      // In the middle of a reload, the graph and the workflow may differ.
      const part = engine.graph.find(node.name);
      if (part && part.node.operator === node.operator) {
        engine.setBehavior(node.name, behaviorOf(node, behaviors));
      }
    }
    this.announced = plan;
    if (missesGoal(plan) && !(announced && missesGoal(announced))) {
      const message =
        'No plan meets the goal, so the closest one runs. "tutti plan" shows what is in the way.';
      options.report({ type: "warning", message });
    }
    if (JSON.stringify(behaviors) !== JSON.stringify(announced?.behaviors ?? {})) {
      options.report({ type: "plan", behaviors, reason });
    }
  }
}

function missesGoal({ status }: Plan): boolean {
  return status !== "optimal" && status !== "feasible";
}
