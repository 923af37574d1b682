import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Environment } from "../../engine/task/environment.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import { Collector } from "../dans/collector.ts";
import { isDans } from "../dans/dans-nodes.ts";
import type { Body, PackedOutcome } from "../run/messages.ts";
import { SpreadExecutor } from "../spread/spread-executor.ts";
import type { PeerId } from "../substrate.ts";
import type { Site } from "./site.ts";

/** A queue that blocks loses nothing by being short, and all that it holds goes into each checkpoint. */
const BLOCKING_QUEUE = { size: 512, bytes: 2 * 2 ** 20, overflow: "block" } as const;

/** What a node's owner runs between its inboxes and its outboxes. */
export interface Stage extends ProcessorTask {
  tick?(): void;
  onLoose?(outcome: PackedOutcome): void;
  onResult?(result: Body<"route.result">, from: PeerId): void;
}

/** A node whose owner fuses and keeps order, and whose operator runs on its whole pool. */
class SpreadStage extends ProcessorTask implements Stage {
  private readonly scatter: SpreadExecutor;

  constructor(site: Site, index: number, epoch: number, node: WorkflowNode, environment: Environment) {
    let scatter: SpreadExecutor | undefined;
    const host = {
      node: index,
      epoch,
      members: () => site.members(index),
      behavior: () => node.behaviors.indexOf(this.behavior),
    };
    super(node, site.behaviorOf(index), {
      ...environment,
      createExecutor: (setup) => {
        scatter = new SpreadExecutor(site, host, setup);
        return scatter;
      },
    });
    this.scatter = scatter as SpreadExecutor;
  }

  tick(): void {
    this.scatter.tick();
  }

  onResult(result: Body<"route.result">, from: PeerId): void {
    this.scatter.onResult(result, from);
  }
}

/** A node whose objects DANS takes to its instances, and whose owner only gathers the results. */
class DansStage extends ProcessorTask implements Stage {
  private readonly collector: Collector;

  constructor(node: WorkflowNode, behavior: Behavior, environment: Environment) {
    let collector: Collector | undefined;
    super(node, behavior, {
      ...environment,
      createExecutor: (setup) => {
        collector = new Collector(setup);
        return collector;
      },
    });
    this.collector = collector as Collector;
  }

  onLoose(outcome: PackedOutcome): void {
    this.collector.onLoose(outcome);
  }

  override stats(): NodeStats {
    return { ...super.stats(), received: this.collector.calls };
  }
}

export function createStage(site: Site, index: number, epoch: number, environment: Environment): Stage {
  const written = site.shape.node(index);
  // A loop's queue bounds what it may feed back, so there the size is part of the result.
  const mayShorten = site.mode === "recorded" && written.inputs.every(({ feedback }) => !feedback);
  const node = mayShorten ? { ...written, queue: BLOCKING_QUEUE } : written;
  if (node.routing.scheme === "spread" && node.operator)
    return new SpreadStage(site, index, epoch, node, environment);
  return new (isDans(node) ? DansStage : ProcessorTask)(node, site.behaviorOf(index), environment);
}
