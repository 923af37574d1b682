import type { NodeStats } from "../../engine/observe/stats.ts";
import type { Entry } from "../registry/entry.ts";
import type { NodeStatus } from "../run/status.ts";
import type { PeerId } from "../substrate.ts";
import { listReasons } from "./survey.ts";
import type { PeerReport, WorkflowReport } from "./topics.ts";
import type { NodeSummary, WorkflowSummary } from "./types.ts";

export type Views = readonly (readonly [PeerId, WorkflowReport])[];

/** The counts of a node that has yet to run. */
export function idleStats(role: NodeStats["role"]): NodeStats {
  return { role, received: 0, emitted: 0, ports: {}, filtered: 0, dropped: {}, queued: 0 };
}

/** Counts what peers lost on the way to a node among its drops. */
export function withLosses(stats: NodeStats, losses: readonly NodeStatus["lost"][]): NodeStats {
  const dropped = { ...stats.dropped };
  for (const [reason, count] of losses.flatMap((lost) => Object.entries(lost)))
    dropped[`lost (${reason})`] = (dropped[`lost (${reason})`] ?? 0) + count;
  return { ...stats, dropped };
}

function riskOf(
  name: string,
  owner: PeerId,
  { isMovable, standby }: NodeStatus,
  standbys: readonly PeerId[],
  views: Views,
): string | undefined {
  if (!isMovable) return undefined;
  const others = views.filter(([peer]) => peer !== owner);
  const refused = others.flatMap(([peer, { refusals }]): [PeerId, string][] =>
    refusals.has(name) ? [[peer, String(refusals.get(name))]] : [],
  );
  if (refused.length === others.length) {
    const reasons = listReasons(refused);
    return `No second peer can run it${reasons.length > 0 ? ` (${reasons.join("; ")})` : ". Start another peer"}.`;
  }
  if (standby === undefined || standbys.length > 0) return undefined;
  const troubles = others.map(([, { nodes }]) => nodes.get(name)?.standby);
  const why =
    [standby, ...troubles].find((trouble) => typeof trouble === "string" && trouble !== "") ??
    "none is listening yet";
  return `It has no standby, so a failover misses what comes meanwhile: ${why}.`;
}

function summariseNode(name: string, views: Views): NodeSummary {
  const seen = views.flatMap(([peer, { nodes }]) =>
    nodes.has(name) ? [[peer, nodes.get(name) as NodeStatus] as const] : [],
  );
  const generation = Math.max(0, ...seen.map(([, node]) => node.generation));
  const [peer, owned] = seen.find(([id, node]) => node.owner === id && node.generation === generation) ?? [];
  const lost: Record<string, number> = {};
  for (const [reason, count] of seen.flatMap(([, node]) => Object.entries(node.lost)))
    lost[reason] = (lost[reason] ?? 0) + count;
  const reasons = views.flatMap(([id, { refusals, failures }]) => {
    const reason = failures.get(name) ?? refusals.get(name);
    return reason === undefined ? [] : [[id, reason] as const];
  });
  const standbys = seen.flatMap(([id, { standby }]) => (standby === true ? id : []));
  const hasFailed = views.some(([, { failures }]) => failures.has(name));
  const faults = owned?.stats?.fault === undefined ? [] : [owned.stats.fault];
  return {
    peer,
    moves: Math.max(0, generation - 1),
    behavior: (owned ?? seen[0]?.[1])?.behavior,
    rate: owned?.rate,
    stats: owned?.stats,
    lost,
    standbys,
    risk: owned && peer !== undefined ? riskOf(name, peer, owned, standbys, views) : undefined,
    doubtful: seen.reduce((sum, [, node]) => sum + node.doubtful, 0),
    gaps: (owned ?? seen[0]?.[1])?.gaps ?? [],
    served: Object.fromEntries(seen.flatMap(([id, { served }]) => (served > 0 ? [[id, served]] : []))),
    problems: !owned && (hasFailed || reasons.length === views.length) ? listReasons(reasons) : faults,
  };
}

/** What each peer sees of one run. */
export function viewsOf(reports: ReadonlyMap<PeerId, PeerReport>, run: string): Views {
  return [...reports].flatMap(([peer, { workflows }]) =>
    workflows.flatMap((report): Views => (report.run === run ? [[peer, report]] : [])),
  );
}

/** During an edit, peers may differ on which nodes there are, and `version` settles it. */
export function summariseNodes(views: Views, version: string): Record<string, NodeSummary> {
  const [, { nodes } = { nodes: [] }] =
    views.find(([, report]) => report.version === version) ?? views[0] ?? [];
  return Object.fromEntries([...nodes].map(([node]) => [node, summariseNode(node, views)]));
}

/** Puts together what each peer sees. Of a deployed workflow, only the registry's run counts. */
export function summariseWorkflows(
  reports: ReadonlyMap<PeerId, PeerReport>,
  entries: readonly Entry[],
): WorkflowSummary[] {
  const runs = [...reports].flatMap(([peer, { workflows }]) =>
    workflows.flatMap((report) => (report.origin === peer ? { ...report, phase: "running" as const } : [])),
  );
  const deployed = entries.flatMap(({ name, version, phase, publication }) =>
    phase === "stopped" ? [] : { name, version, phase, origin: undefined, run: publication?.run ?? version },
  );
  return [...deployed, ...runs]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, run, version, phase, origin }) => ({
      name,
      version,
      phase,
      origin,
      nodes: summariseNodes(viewsOf(reports, run), version),
    }));
}
