import type { RunStats } from "../../engine/observe/stats.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import type { DelayPoint, Figures, NodeFigures } from "../protocol.ts";

/** Rates are taken since `earlier`. */
export function figuresOf(stats: RunStats, earlier: RunStats): Figures {
  const seconds = (stats.elapsedMs - earlier.elapsedMs) / 1_000;
  const rate = (count: number, before = 0): number =>
    seconds > 0 ? Math.max(0, count - before) / seconds : 0;
  const nodes = Object.entries(stats.nodes).map(([name, node]): [string, NodeFigures] => {
    const before = Object.hasOwn(earlier.nodes, name) ? earlier.nodes[name] : undefined;
    const ports = Object.entries(node.ports).map(([port, count]) => [port, rate(count, before?.ports[port])]);
    const inRate = rate(node.received, before?.received);
    const outRate = rate(node.emitted, before?.emitted);
    return [name, { ...node, inRate, outRate, portRates: Object.fromEntries(ports) }];
  });
  return { nodes: Object.fromEntries(nodes), share: stats.share };
}

/** The delay at the nodes that the goal is taken over. */
export function delayPointOf({ workflow, plan }: RunHandle, { nodes }: RunStats): DelayPoint {
  const read = new Set(workflow.nodes.flatMap(({ inputs }) => inputs.map(({ node }) => node)));
  const ends = workflow.goal?.at ?? Object.keys(nodes).filter((name) => !read.has(name));
  const delays = ends.flatMap((name) => nodes[name]?.delayMs ?? []);
  return {
    at: Date.now(),
    measuredMs: delays.length > 0 ? Math.max(...delays) : undefined,
    plannedMs: plan.outcome.delay,
    limitMs: workflow.goal?.atMost?.delay,
  };
}
