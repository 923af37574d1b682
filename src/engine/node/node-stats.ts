import { UNMATCHED_PORT } from "../../core/stream.ts";
import type { Outlet } from "../outlet.ts";
import type { Ports } from "../ports.ts";
import type { Reporter } from "../reporter.ts";
import { type NodeStats, totalOf } from "../stats.ts";
import { FusionJunction } from "./fusion-junction.ts";
import type { Gate } from "./gate.ts";
import type { Junction } from "./junction.ts";
import type { Meter } from "./meter.ts";

/** The parts of a node that keep counts. */
export interface NodeCounters {
  readonly junction: Junction | undefined;
  readonly gate: Gate;
  readonly ports: Ports;
  readonly unmatched: Outlet;
  readonly reporter: Reporter;
  readonly meter: Meter;
  /** What junctions and executors that have been replaced had counted. */
  readonly earlier: { readonly received: number; readonly filtered: number };
}

export function statsOf(counters: NodeCounters, behavior: string | undefined, acts: boolean): NodeStats {
  const { gate, junction, reporter, meter, earlier } = counters;
  const fusion = junction instanceof FusionJunction ? junction.stats() : undefined;
  const dropped = Object.fromEntries(reporter.dropped);
  const ports = { ...counters.ports.counts(), ...(fusion && { [UNMATCHED_PORT]: counters.unmatched.sent }) };
  const received = earlier.received + (junction ?? gate).received;
  const waiting = gate.queued + (fusion ? 0 : (junction?.held ?? 0));
  return {
    role: acts ? "actuator" : fusion ? "fusion" : "filter",
    behavior,
    status: reporter.status,
    received,
    // An actuator may find that it has lost an object only after the call that took it.
    emitted: acts
      ? Math.max(0, (fusion ? gate.received : received) - totalOf(dropped) - waiting)
      : totalOf(ports),
    ports,
    filtered: acts ? 0 : earlier.filtered + gate.executor.filtered,
    dropped,
    queued: gate.queued + (junction?.held ?? 0),
    fusion,
    busyMs: meter.busyMs,
    delayMs: meter.delayMs,
  };
}
