import type { Eventually } from "../../core/eventually.ts";
import { allOf } from "../../core/eventually.ts";
import type { SensorSpec } from "../../core/operator.ts";
import { timingOf } from "../../core/operator.ts";
import type { Micros } from "../../core/time.ts";
import { SECOND } from "../../core/time.ts";
import type { Behavior, WorkflowNode } from "../../workflow/graph.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { Standby } from "./standby.ts";

const RETRY_AFTER = 30 * SECOND;

/** True if a second peer may listen to a sensor, and else why not. */
export function mayStandBy({ operator, standby }: WorkflowNode, { params }: Behavior): true | string {
  if (standby === false) return 'it has "standby: false"';
  return (operator as SensorSpec | undefined)?.standby?.(params) ?? "only one peer can listen to it";
}

/** The sensors that this peer listens to, in case their owners are lost. */
export class Standbys {
  /** Those that are hearing their sources. */
  readonly ready = new Set<string>();
  private readonly context: RunContext;
  private readonly isChosen: (sensor: string, owner: PeerId) => boolean;
  private readonly all = new Map<string, { standby: Standby; openedAt: Micros }>();

  constructor(context: RunContext, isChosen: (sensor: string, owner: PeerId) => boolean) {
    this.context = context;
    this.isChosen = isChosen;
  }

  troubleOf(sensor: string): string | undefined {
    return this.all.get(sensor)?.standby.trouble;
  }

  /** Says whether `ready` has changed. */
  tick(): boolean {
    const { context, all, ready } = this;
    const { graph, state, run, self, clock } = context;
    const before = [...ready].join();
    for (const [name, { standby, openedAt }] of all) {
      const isWanted =
        graph.isSensor(name) &&
        context.offers(name) &&
        standby.suits(graph.node(name), run.planning.behaviorOf(name));
      if (!isWanted || (standby.hasFailed && clock.now() - openedAt > RETRY_AFTER))
        void this.take(name)?.close();
    }
    for (const name of graph.sensors) {
      const owner = state.ownerOf(name);
      if (
        all.has(name) ||
        owner?.state !== "held" ||
        owner.peer === self ||
        !context.offers(name) ||
        run.tasks.find(name)
      )
        continue;
      const [node, behavior] = [graph.node(name), run.planning.behaviorOf(name)];
      if (
        mayStandBy(node, behavior) !== true ||
        timingOf(node.operator as SensorSpec, behavior.params) === "recorded"
      )
        continue;
      if (!this.isChosen(name, owner.peer)) continue;
      all.set(name, {
        standby: new Standby(node, behavior, context.environmentFor(name), graph.longestHold),
        openedAt: clock.now(),
      });
    }
    ready.clear();
    for (const [name, { standby }] of all) if (standby.trouble === undefined) ready.add(name);
    return [...ready].join() !== before;
  }

  /** Gives a standby up to the caller. */
  take(sensor: string): Standby | undefined {
    const { standby } = this.all.get(sensor) ?? {};
    this.all.delete(sensor);
    return standby;
  }

  close(): Eventually {
    return allOf([...this.all.keys()].map((name) => this.take(name)?.close()));
  }
}
