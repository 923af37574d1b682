import { MAIN_PORT, UNMATCHED_PORT } from "../../core/stream.ts";
import type { NodeStats, RunStats } from "../../engine/observe/stats.ts";
import { isHelper } from "../../engine/run/node-kinds.ts";
import type { DelayPoint, Figures, NodeFigures } from "../protocol.ts";
import type { Scrub } from "./previews.ts";
import { Troubles } from "./troubles.ts";
import type { WatchedRun } from "./watched-run.ts";

export const COUNT_EVERY_MS = 500;
/** Rates are taken over this many counts, so that they do not flicker. */
const RATE_COUNTS = 4;

/** A fusion's misses leave by a port too, but are no results. */
function resultsOf({ emitted, ports, role }: NodeStats): number {
  return role === "actuator" ? emitted : emitted - (ports[UNMATCHED_PORT] ?? 0);
}

/** Turns counts, as they go by, into rates and troubles. */
export class Tally {
  private readonly recent: RunStats[] = [];
  private readonly troubles = new Troubles();
  private readonly scrub: Scrub;

  constructor(scrub: Scrub) {
    this.scrub = scrub;
  }

  count(stats: RunStats): Figures {
    const earlier = this.recent[0] ?? stats;
    if (this.recent.push(stats) > RATE_COUNTS) this.recent.shift();
    const seconds = (stats.elapsedMs - earlier.elapsedMs) / 1_000;
    const rate = (count: number, before = 0): number =>
      seconds > 0 ? Math.max(0, count - before) / seconds : 0;
    const troubles = this.troubles.look(Object.entries(stats.nodes));
    const nodes = Object.entries(stats.nodes).map(([name, node]): [string, NodeFigures] => {
      const before = (Object.hasOwn(earlier.nodes, name) && earlier.nodes[name]) || node;
      const ports = Object.entries(node.ports).map(([port, count]) => [
        port,
        rate(count, before.ports[port]),
      ]);
      const trouble = troubles.get(name);
      const figures: NodeFigures = {
        ...node,
        fault: node.fault && this.scrub(node.fault),
        results: resultsOf(node),
        outRate:
          rate(node.ports[MAIN_PORT] ?? 0, before.ports[MAIN_PORT]) ||
          rate(resultsOf(node), resultsOf(before)),
        portRates: Object.fromEntries(ports),
        trouble: trouble && { ...trouble, reason: trouble.reason && this.scrub(trouble.reason) },
      };
      return [name, figures];
    });
    return { nodes: Object.fromEntries(nodes), share: stats.share };
  }

  /** The figures of a run that has ended: its counts, with no rates. */
  close(stats: RunStats): Figures {
    this.recent.length = 0;
    return this.count(stats);
  }
}

/** The delay at the nodes that the goal is taken over. */
export function delayPointOf({ workflow, plan }: WatchedRun, { nodes }: RunStats): DelayPoint {
  const written = workflow.nodes.filter((node) => !isHelper(node));
  const read = new Set(
    written.flatMap(({ inputs }) => inputs.flatMap(({ node, feedback }) => (feedback ? [] : node))),
  );
  const ends = workflow.goal?.at ?? Object.keys(nodes).filter((name) => !read.has(name));
  const delays = ends.flatMap((name) => nodes[name]?.delayMs ?? []);
  return {
    at: Date.now(),
    measuredMs: delays.length > 0 ? Math.max(...delays) : undefined,
    plannedMs: plan?.outcome.delay,
    limitMs: workflow.goal?.atMost?.delay,
  };
}
