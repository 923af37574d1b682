import type { Rules } from "../core/behavior.ts";
import { type Plan, planWorkflow } from "../planner/plan.ts";
import type { Workflow } from "../workflow/graph.ts";
import { behaviorOf, type Engine } from "./engine.ts";
import type { RunEvent } from "./events.ts";
import { gaugeSensor } from "./sensor-gauge.ts";
import type { Sensor } from "./sensors/sensor.ts";

/** Keeps a run's plan, and makes it again once the sensors that the goal depends on have been measured. */
export class Planning {
  plan: Plan;
  private workflow: Workflow;
  private readonly report: (event: RunEvent) => void;

  constructor(workflow: Workflow, report: (event: RunEvent) => void) {
    this.workflow = workflow;
    this.report = report;
    this.plan = planWorkflow(workflow, { tolerateLoops: true });
  }

  /** For an engine whose sensors have been opened. */
  async follow(engine: Engine): Promise<void> {
    const unmeasured = new Set(this.plan.unmeasured.map(({ node }) => node));
    if (unmeasured.size === 0) this.announce("as planned");
    for (const name of [...unmeasured]) {
      await gaugeSensor(engine, engine.part(name) as Sensor, (rules) => {
        this.learn(name, rules);
        unmeasured.delete(name);
        if (unmeasured.size === 0) this.planAgain(engine);
      });
    }
  }

  private learn(sensor: string, measured: Rules): void {
    const nodes = this.workflow.nodes.map((node) => {
      if (node.name !== sensor) return node;
      const behaviors = node.behaviors.map((behavior) => ({
        ...behavior,
        rules: { ...measured, ...behavior.rules },
      }));
      return { ...node, behaviors };
    });
    this.workflow = { ...this.workflow, nodes };
  }

  private planAgain(engine: Engine): void {
    this.plan = planWorkflow(this.workflow, { tolerateLoops: true });
    for (const node of this.workflow.nodes)
      engine.setBehavior(node.name, behaviorOf(node, this.plan.behaviors));
    this.announce("with the sensors' measured rates and sizes");
  }

  private announce(reason: string): void {
    const { status, behaviors } = this.plan;
    if (status !== "optimal" && status !== "feasible") {
      const message =
        'No plan meets the goal, so the closest one runs. "tutti plan" shows what is in the way.';
      this.report({ type: "warning", message });
    }
    if (Object.keys(behaviors).length > 0) this.report({ type: "plan", behaviors, reason });
  }
}
