import { messageOf } from "../../core/errors.ts";
import { guarded } from "../../core/eventually.ts";
import type { Micros } from "../../core/time.ts";
import type { Workflow } from "../../workflow/graph.ts";

import type { RunController } from "../run/run-controller.ts";
import type { Behaviors } from "../run/version.ts";
import type { Measurement } from "../task/meter.ts";
import { ProcessorTask } from "../task/processor-task.ts";
import type { Layout } from "./forecast.ts";
import { Mover } from "./mover.ts";
import type { QualityHost } from "./quality-controller.ts";
import { QualityController } from "./quality-controller.ts";
import { longestWaitUnder, Shedder } from "./shedder.ts";
import { Survey } from "./survey.ts";
import { TaskFacts } from "./task-facts.ts";

/**
 * Times this peer's tasks. On the leader it also plans by all peers' times: a quality controller changes behaviors
 * within a few objects, and a mover changes peers and threads within seconds.
 */
export class Adapter implements QualityHost {
  /** Only on the leader. */
  controller: QualityController | undefined;
  readonly facts: TaskFacts;
  private readonly run: RunController;
  private readonly survey: Survey;
  private mover: Mover | undefined;
  private readonly shedder = new Shedder();
  private tasks: readonly ProcessorTask[] = [];
  private names: readonly string[] = [];
  private indexes = new Map<string, number>();
  private isReviewDue = false;
  private missed = 0;
  private closed = false;

  constructor(run: RunController) {
    this.run = run;
    this.facts = new TaskFacts(run);
    this.survey = new Survey(run, this.facts);
    this.attach();
  }

  /** How long objects may wait in queues, if it has come to shedding. */
  get longestWait(): Micros | undefined {
    return this.controller && longestWaitUnder(this.controller, this.run.clock.now());
  }

  /** Takes charge of the plan, or takes on an edit or an order, and gives the behaviors to run. */
  lead(workflow: Workflow, planned: Behaviors): Behaviors {
    const now = this.run.clock.now();
    if (this.closed) return planned;
    this.names = workflow.nodes.map(({ name }) => name);
    this.indexes = new Map(this.names.map((name, index) => [name, index]));
    if (this.controller) this.controller.revise(workflow, planned, now);
    else this.controller = new QualityController(workflow, planned, this, now);
    this.mover ??= new Mover(this.run, this.survey);
    return this.controller.behaviors;
  }

  follow(behaviors: Behaviors): void {
    this.controller?.follow(behaviors, this.run.clock.now());
  }

  resign(): void {
    this.controller = this.mover = undefined;
  }

  /** Follows the tasks. */
  attach(): void {
    const { run } = this;
    for (const task of this.tasks) task.measure(undefined);
    this.tasks = this.closed ? [] : run.tasks.processors();
    for (const task of this.tasks) {
      task.measure((measurement) => {
        this.facts.note(task, measurement.value);
        run.peers?.costs.note(task, measurement);
        const rank = task.node.behaviors.findIndex(({ name }) => name === task.behavior.name);
        this.observe(task.node.name, rank, measurement, run.clock.now());
      });
    }
  }

  /** Notes one call of a node, on any peer. `rank` is the place of its behavior. */
  observe(
    node: string,
    rank: number,
    { busy, delay }: Pick<Measurement, "busy" | "delay">,
    at: Micros,
  ): void {
    const index = this.indexes.get(node);
    if (index === undefined || !this.controller?.observe(index, rank, busy, delay, at) || this.isReviewDue)
      return;
    this.isReviewDue = true;
    // Not in the middle of an object, which must neither wait for the search nor see two plans.
    this.run.clock.defer(() =>
      guarded(
        () => this.review(),
        (error) => this.giveUp(error),
      ),
    );
  }

  /** The node now runs on another machine or thread. */
  onMove(node: string): void {
    this.controller?.move(this.indexes.get(node) ?? -1, this.run.clock.now());
    this.mover?.onMove();
  }

  shed(longestWait: Micros | undefined): void {
    this.shedder.review(this.tasks, longestWait, this.run.clock.now());
  }

  close(): void {
    this.closed = true;
    this.resign();
    this.attach();
    this.shedder.close();
  }

  layout(): Layout {
    return this.survey.layoutOf(this.names);
  }

  countOf(index: number): number | undefined {
    const name = this.names[index] as string;
    const task = this.run.tasks.find(name);
    if (!task) return this.run.peers?.costs.factsOf(name)?.offered;
    return task instanceof ProcessorTask ? task.offered : task.ports.main.sent;
  }

  switchTo(behaviors: Behaviors, reason: string): void {
    this.run.planning.switchTo(behaviors, reason);
  }

  /** A fault in adaptation must not end the run, so the plan stays as it is. */
  private giveUp(error: unknown): void {
    this.close();
    const message = `Adaptation has failed, so the plan stays as it is: ${messageOf(error)}`;
    this.run.options.report({ type: "warning", message });
  }

  private review(): void {
    const { run, controller } = this;
    this.isReviewDue = false;
    if (!controller || !run.isUpToDate) return;
    const missed = run.graph.sensors.reduce(
      (sum, name) => sum + (run.tasks.find(name)?.log.dropped.get("behind") ?? 0),
      0,
    );
    if (missed > this.missed) controller.noteLoss();
    this.missed = missed;
    controller.review(run.clock.now());
    this.shed(this.longestWait);
    this.mover?.review(controller);
  }
}
