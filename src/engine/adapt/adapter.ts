import { messageOf } from "../../core/errors.ts";
import { guarded } from "../../core/eventually.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Engine } from "../engine.ts";
import type { Part } from "../graph.ts";
import { SensorTask } from "../sensors/sensor-task.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import { withSensorsKeptOpen } from "./adaptable.ts";
import type { Seat } from "./forecast.ts";
import type { Behaviors } from "./measured-model.ts";
import { QualityController, type QualityHost } from "./quality-controller.ts";
import { longestWaitUnder, Shedder } from "./shedder.ts";

/** Puts a controller in charge of an engine's plan. */
export class Adapter implements QualityHost {
  readonly controller: QualityController;
  readonly switchTo: QualityHost["switchTo"];
  private readonly engine: Engine;
  private readonly shedder = new Shedder();
  private parts: readonly (Part | undefined)[] = [];
  private isReviewDue = false;
  private missed = 0;
  private closed = false;

  constructor(engine: Engine, workflow: Workflow, planned: Behaviors, switchTo: QualityHost["switchTo"]) {
    this.engine = engine;
    this.switchTo = switchTo;
    this.attach(workflow);
    this.controller = new QualityController(
      withSensorsKeptOpen(workflow, planned),
      planned,
      this,
      engine.clock.now(),
    );
  }

  revise(workflow: Workflow, planned: Behaviors): void {
    this.attach(workflow);
    this.controller.revise(withSensorsKeptOpen(workflow, planned), planned, this.engine.clock.now());
  }

  close(): void {
    this.closed = true;
    this.detach();
    this.shedder.close();
  }

  seatOf(node: number): Seat {
    const part = this.parts[node];
    const worksApart = part instanceof ProcessorTask && part.worksApart;
    return worksApart ? { thread: undefined, width: part.node.concurrency } : { thread: "main", width: 1 };
  }

  countOf(node: number): number | undefined {
    const part = this.parts[node];
    return part instanceof ProcessorTask ? part.offered : part?.ports.main.sent;
  }

  private detach(): void {
    for (const part of this.parts) if (part instanceof ProcessorTask) part.measure(undefined);
  }

  private attach({ nodes }: Workflow): void {
    const { clock, graph } = this.engine;
    this.detach();
    this.parts = nodes.map(({ name }) => graph.find(name));
    for (const [node, part] of this.parts.entries()) {
      if (!(part instanceof ProcessorTask)) continue;
      const names = nodes[node]?.behaviors.map(({ name }) => name) ?? [];
      part.measure(({ busy, delay }) => {
        const rank = names.indexOf(part.behavior.name);
        if (!this.controller.observe(node, rank, busy, delay, clock.now()) || this.isReviewDue) return;
        this.isReviewDue = true;
        // Not in the middle of an object, which must neither wait for the search nor see two plans.
        clock.defer(() =>
          guarded(
            () => this.review(),
            (error) => this.giveUp(part, error),
          ),
        );
      });
    }
  }

  /** The show matters more than its tuning. */
  private giveUp(part: ProcessorTask, error: unknown): void {
    this.close();
    const message = `Adaptation has failed, so the plan stays as it is: ${messageOf(error)}`;
    part.environment.report({ type: "warning", message });
  }

  private review(): void {
    this.isReviewDue = false;
    if (this.closed) return;
    const now = this.engine.clock.now();
    const missed = this.parts.reduce(
      (sum, part) => sum + ((part instanceof SensorTask && part.log.dropped.get("behind")) || 0),
      0,
    );
    if (missed > this.missed) this.controller.noteLoss();
    this.missed = missed;
    this.controller.review(now);
    this.shedder.review(this.engine.graph.processors, longestWaitUnder(this.controller, now), now);
  }
}
