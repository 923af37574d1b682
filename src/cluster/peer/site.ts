import type { Clock } from "../../core/clock.ts";
import { guarded } from "../../core/eventually.ts";
import type { Pressure } from "../../engine/channel/pressure.ts";
import type { Environment } from "../../engine/task/environment.ts";
import type { Behavior } from "../../workflow/graph.ts";
import type { Outbox, OutboxOwner } from "../channel/outbox.ts";
import type { Effort } from "../membership/effort.ts";
import type { Edge } from "../routing/shape.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import type { Deployment } from "./deployment.ts";

/** What a peer gives to the nodes that it runs for one workflow. */
export interface Site extends RunContext {
  /** The time that objects are stamped by, which all peers share. */
  readonly workflowClock: Clock;
  /** The whole peer's. */
  readonly effort: Effort;
  readonly createExecutor: Environment["createExecutor"];
  readonly report: Environment["report"];
  /** Whether a node stays with the origin, whatever happens. */
  isFixed(node: number): boolean;
  behaviorOf(node: number): Behavior;
  readonly deployment: Deployment;
  /** Those of a node's pool that this peer knows. */
  members(node: number): readonly PeerId[];
  createOutbox(edge: Edge, owner: OutboxOwner): Outbox;
  fail(node: number, error: unknown): void;
}

export function environmentFor(
  site: Site,
  node: number,
  pressure: Pressure,
  effort: Effort,
  wake: () => void,
): Environment {
  const { workflowClock } = site;
  const fail = (error: unknown): void => site.fail(node, error);
  // A throw costs this node its place, and leaves the peer and its other workflows running.
  const watched = (work: () => void) => (): void => void guarded(() => effort.measure(work), fail);
  return {
    clock: {
      now: () => workflowClock.now(),
      at: (time, callback) => workflowClock.at(time, watched(callback)),
      defer: (callback) => workflowClock.defer(watched(callback)),
    },
    mode: site.mode,
    pressure,
    report: site.report,
    fail,
    wake,
    createExecutor: site.createExecutor,
  };
}
