import type { Clock } from "../../core/clock.ts";
import { guarded } from "../../core/eventually.ts";
import type { Environment } from "../../engine/task/environment.ts";
import type { Executor, ExecutorSetup } from "../../engine/task/executor.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { Collector } from "../dans/collector.ts";
import { Effort } from "../membership/effort.ts";
import type { Quorum } from "../membership/quorum.ts";
import { SpreadExecutor } from "../spread/spread-executor.ts";
import type { Quarantine } from "./quarantine.ts";
import type { RunContext } from "./run-context.ts";

/** Adds to tasks' environments what a mesh needs: the workflow's time, a count of their effort, executors and fencing. */
export class Equipment {
  private readonly context: RunContext;
  private readonly quorum: Quorum;
  private readonly quarantine: Quarantine;
  private readonly efforts = new WeakMap<Clock, Effort>();

  constructor(context: RunContext, quorum: Quorum, quarantine: Quarantine) {
    this.context = context;
    this.quorum = quorum;
    this.quarantine = quarantine;
  }

  forTask(node: WorkflowNode, environment: Environment, epoch: number, isFixed: boolean): Environment {
    const { context, quorum } = this;
    const effort = new Effort(context.clock, context.effort);
    const equipped = this.measured(environment, effort);
    this.efforts.set(equipped.clock, effort);
    const createHere = (setup: ExecutorSetup): Executor | undefined =>
      environment.createExecutor?.({ ...setup, onSharedThreadTime: (span) => effort.addAside(span) });
    const createExecutor = (setup: ExecutorSetup): Executor | undefined => {
      // The first copy is the owner's own, so that a node which cannot open is found out as any other is.
      if (setup.copy) return isFixed ? createHere(setup) : new SpreadExecutor(context, epoch, setup);
      if (isFixed || setup.routing === "pinned") return this.quarantine.admit(setup, epoch, createHere);
      return setup.routing === "spread" ? new SpreadExecutor(context, epoch, setup) : new Collector(setup);
    };
    const isFenced = !isFixed && node.operator?.role === "actuator";
    const mayAct = (): boolean =>
      context.state.ownerOf(node.name)?.epoch === epoch && (quorum.holds || !context.hasRival(node.name));
    return { ...equipped, createExecutor, mayAct: isFenced ? mayAct : undefined };
  }

  effortOf({ clock }: Environment): Effort {
    return this.efforts.get(clock) ?? this.context.effort;
  }

  /** Gives an environment the workflow's time, and counts what its callbacks take. */
  measured(environment: Environment, effort = this.context.effort): Environment {
    const clock = this.context.run.stampClock;
    // A throw costs this node its place, and leaves the peer and its other workflows running.
    const watched = (work: () => void) => (): void =>
      void guarded(
        () => effort.measure(work),
        (error) => environment.fail(error),
      );
    return {
      ...environment,
      clock: {
        now: () => clock.now(),
        wallOffset: () => clock.wallOffset?.() ?? 0,
        at: (time, callback) => clock.at(time, watched(callback)),
        defer: (callback) => clock.defer(watched(callback)),
      },
    };
  }
}
