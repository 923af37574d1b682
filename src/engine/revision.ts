import type { Eventually } from "../core/eventually.ts";
import { MILLISECOND, SECOND } from "../core/time.ts";
import type { Behavior, Workflow, WorkflowNode } from "../workflow/graph.ts";
import { behaviorOf, type Engine } from "./engine.ts";
import type { Part } from "./graph.ts";
import { isSensor, keepsJunction, keepsOperator } from "./run/node-changes.ts";
import { SensorTask } from "./sensors/sensor-task.ts";
import { type Executor, retire } from "./task/executor.ts";
import { blameNode } from "./task/node-error.ts";
import { ProcessorTask } from "./task/processor-task.ts";

/** How long a node that is to go may take to finish its work, while the sensors' objects wait. */
const PATIENCE = 2 * SECOND;
const POLL_INTERVAL = 2 * MILLISECOND;

interface Step {
  readonly node: WorkflowNode;
  readonly behavior: Behavior;
  readonly part: Part;
  readonly fate: "kept" | "replaced" | "added";
  executor?: Executor;
}

/**
 * Turns a running engine into an edited workflow. The sensors' objects wait meanwhile, so none is lost. Old
 * nodes close before new ones open, since they may want the same port; if one cannot open, all is undone.
 */
export class Revision {
  private readonly engine: Engine;
  private readonly steps: readonly Step[];
  private readonly removed: readonly Part[];
  private readonly undo: (() => Eventually)[] = [];
  private readonly resumes: (() => void)[] = [];

  constructor(engine: Engine, workflow: Workflow, behaviors: Readonly<Record<string, string>>) {
    this.engine = engine;
    this.steps = workflow.nodes.map((node): Step => {
      const behavior = behaviorOf(node, behaviors);
      const part = engine.graph.find(node.name);
      if (!part || isSensor(part.node) !== isSensor(node)) {
        return { node, behavior, part: engine.createPart(node, behavior), fate: "added" };
      }
      return { node, behavior, part, fate: keepsOperator(part.node, node) ? "kept" : "replaced" };
    });
    const staying = new Set(this.steps.map(({ part }) => part));
    this.removed = engine.graph.parts.filter((part) => !staying.has(part));
  }

  /** Gives the names of the nodes that were added, removed or started afresh. */
  async apply(): Promise<string[]> {
    const changed = this.steps.filter(({ fate }) => fate !== "kept");
    const release = this.engine.sensors.hold();
    try {
      await this.closeOld(changed.flatMap(({ fate, part }) => (fate === "replaced" ? part : [])));
      for (const step of changed)
        await this.open(step).catch((error) => Promise.reject(blameNode(error, step.node)));
      await this.commit();
    } catch (error) {
      await this.rollBack();
      throw error;
    } finally {
      for (const resume of this.resumes) resume();
      release();
    }
    return [...new Set([...changed, ...this.removed].map(({ node }) => node.name))];
  }

  private async closeOld(replaced: readonly Part[]): Promise<void> {
    const { sensors, graph } = this.engine;
    const leaving = graph.parts.filter((part) => replaced.includes(part) || this.removed.includes(part));
    // All at once, before any of them has held back an object that nothing would release.
    await Promise.all(
      leaving.map((part) => {
        if (!(part instanceof SensorTask)) return undefined;
        this.undo.push(() => sensors.add(part));
        return sensors.remove(part);
      }),
    );
    // What a slow node still has in its queue must wait for the new wiring, and not end in a node that goes.
    const feeders = new Set(this.removed.flatMap(({ node }) => node.inputs.map((input) => input.node)));
    for (const part of graph.processors) {
      if (this.removed.includes(part)) await this.drain(part);
      if (leaving.includes(part)) this.undo.push(await part.suspend(PATIENCE));
      else if (feeders.has(part.node.name)) this.resumes.push(await part.pause(PATIENCE));
    }
  }

  private async drain(part: ProcessorTask): Promise<void> {
    const { clock, graph } = this.engine;
    part.rejoin(part.node);
    graph.arrange(graph.parts);
    for (const giveUpAt = clock.now() + PATIENCE; part.stats().queued > 0 && clock.now() < giveUpAt; ) {
      await new Promise<void>((resolve) => clock.at(clock.now() + POLL_INTERVAL, resolve));
    }
  }

  private async open(step: Step): Promise<void> {
    const { node, behavior, part } = step;
    if (part instanceof SensorTask) {
      const before = { node: part.node, behavior: part.behavior };
      this.undo.push(async () => {
        await this.engine.sensors.remove(part);
        part.setNode(before.node);
        part.setBehavior(before.behavior);
      });
      part.setNode(node);
      part.setBehavior(behavior);
      await this.engine.sensors.add(part);
    } else if (step.fate === "added") {
      this.undo.push(() => part.close());
      await part.open();
    } else {
      const executor = part.createExecutor(node);
      this.undo.push(() => retire(executor));
      step.executor = executor;
      await executor.open(behavior.params);
    }
  }

  private async commit(): Promise<void> {
    const { engine, steps } = this;
    // In order, so that what a retiring fusion gives up reaches those after it before they retire.
    const rejoined = steps.filter(({ node, part }) => !keepsJunction(part.node, node));
    for (const { node, part } of rejoined) if (part instanceof ProcessorTask) part.rejoin(node);
    for (const { node, part } of steps) if (part instanceof SensorTask) part.setNode(node);
    engine.graph.arrange(steps.map(({ part }) => part));
    for (const { node, behavior, part, executor } of steps) {
      if (part instanceof ProcessorTask) part.revise(node, behavior, executor);
      else engine.setBehavior(node.name, behavior);
    }
    for (const part of this.removed) if (part instanceof ProcessorTask) await part.close();
  }

  private async rollBack(): Promise<void> {
    try {
      for (const step of this.undo.reverse()) await step();
    } catch (error) {
      this.engine.abort(error instanceof Error ? error : new Error(String(error)));
    }
  }
}
