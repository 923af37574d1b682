import { UNMATCHED_PORT } from "../../core/stream.ts";
import type { Outlet } from "../channel/outlet.ts";
import type { Ports } from "../channel/ports.ts";
import { type NodeStats, totalOf } from "../observe/stats.ts";
import { FusionJunction } from "./fusion-junction.ts";
import type { InputQueue } from "./input-queue.ts";
import type { Junction } from "./junction.ts";
import type { Meter } from "./meter.ts";
import type { CountingLog } from "./node-log.ts";

/** The parts of a node that keep counts. */
export interface NodeCounters {
  readonly junction: Junction | undefined;
  readonly input: InputQueue;
  readonly ports: Ports;
  readonly unmatched: Outlet;
  readonly log: CountingLog;
  readonly meter: Meter;
  /** What junctions and executors that have been replaced had counted. */
  readonly earlier: { readonly received: number; readonly filtered: number };
}

export function statsOf(counters: NodeCounters, behavior: string | undefined, acts: boolean): NodeStats {
  const { input, junction, log, meter, earlier } = counters;
  const fusion = junction instanceof FusionJunction ? junction.stats() : undefined;
  const dropped = Object.fromEntries(log.dropped);
  const ports = { ...counters.ports.counts(), ...(fusion && { [UNMATCHED_PORT]: counters.unmatched.sent }) };
  const received = earlier.received + (junction ?? input).received;
  const waiting = input.queued + (fusion ? 0 : (junction?.held ?? 0));
  return {
    role: acts ? "actuator" : fusion ? "fusion" : "filter",
    behavior,
    status: log.status,
    fault: log.fault,
    received,
    // An actuator may find that it has lost an object only after the call that took it.
    emitted: acts
      ? Math.max(0, (fusion ? input.received : received) - totalOf(dropped) - waiting)
      : totalOf(ports),
    ports,
    filtered: acts ? 0 : earlier.filtered + input.executor.filtered,
    dropped,
    queued: input.queued + (junction?.held ?? 0),
    fusion,
    busyMs: meter.busyMs,
    delayMs: meter.delayMs,
  };
}
