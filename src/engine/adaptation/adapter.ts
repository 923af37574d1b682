import { messageOf } from "../../core/errors.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Engine } from "../engine.ts";
import { guarded } from "../eventually.ts";
import type { Part } from "../graph.ts";
import { NodeRuntime } from "../node/node-runtime.ts";
import { Sensor } from "../sensors/sensor.ts";
import { withSensorsKeptOpen } from "./adaptable.ts";
import type { Seat } from "./forecast.ts";
import { Governor, type GovernorHost } from "./governor.ts";
import type { Behaviors } from "./outlook.ts";
import { longestWaitUnder, Shedder } from "./shedder.ts";

/** Puts a governor in charge of an engine's plan. */
export class Adapter implements GovernorHost {
  readonly governor: Governor;
  readonly switchTo: GovernorHost["switchTo"];
  private readonly engine: Engine;
  private readonly shedder = new Shedder();
  private parts: readonly (Part | undefined)[] = [];
  private isReviewDue = false;
  private missed = 0;
  private closed = false;

  constructor(engine: Engine, workflow: Workflow, planned: Behaviors, switchTo: GovernorHost["switchTo"]) {
    this.engine = engine;
    this.switchTo = switchTo;
    this.attach(workflow);
    this.governor = new Governor(withSensorsKeptOpen(workflow, planned), planned, this, engine.clock.now());
  }

  revise(workflow: Workflow, planned: Behaviors): void {
    this.attach(workflow);
    this.governor.revise(withSensorsKeptOpen(workflow, planned), planned, this.engine.clock.now());
  }

  close(): void {
    this.closed = true;
    this.detach();
    this.shedder.close();
  }

  seatOf(node: number): Seat {
    const part = this.parts[node];
    const worksApart = part instanceof NodeRuntime && part.worksApart;
    return worksApart ? { thread: undefined, width: part.node.concurrency } : { thread: "main", width: 1 };
  }

  countOf(node: number): number | undefined {
    const part = this.parts[node];
    return part instanceof NodeRuntime ? part.offered : part?.ports.main.sent;
  }

  private detach(): void {
    for (const part of this.parts) if (part instanceof NodeRuntime) part.measure(undefined);
  }

  private attach({ nodes }: Workflow): void {
    const { clock, graph } = this.engine;
    this.detach();
    this.parts = nodes.map(({ name }) => graph.find(name));
    for (const [node, part] of this.parts.entries()) {
      if (!(part instanceof NodeRuntime)) continue;
      const names = nodes[node]?.behaviors.map(({ name }) => name) ?? [];
      part.measure(({ busy, delay }) => {
        const rank = names.indexOf(part.behavior.name);
        if (!this.governor.observe(node, rank, busy, delay, clock.now()) || this.isReviewDue) return;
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
  private giveUp(part: NodeRuntime, error: unknown): void {
    this.close();
    const message = `Adaptation has failed, so the plan stays as it is: ${messageOf(error)}`;
    part.environment.report({ type: "warning", message });
  }

  private review(): void {
    this.isReviewDue = false;
    if (this.closed) return;
    const now = this.engine.clock.now();
    const missed = this.parts.reduce(
      (sum, part) => sum + ((part instanceof Sensor && part.voice.dropped.get("behind")) || 0),
      0,
    );
    if (missed > this.missed) this.governor.noteLoss();
    this.missed = missed;
    this.governor.review(now);
    this.shedder.review(this.engine.graph.processors, longestWaitUnder(this.governor, now), now);
  }
}
