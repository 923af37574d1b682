import type { NodeSummary, WorkflowSummary } from "../../cluster/deploy/types.ts";
import { shortId } from "../../cluster/substrate.ts";
import { MILLISECOND } from "../../core/time.ts";
import { totalOf } from "../../engine/observe/stats.ts";
import type { MeshStatus, PeerSummary } from "../../platform/mesh/types.ts";
import { formatPercent, formatTable } from "../output.ts";

function peerRow({
  id,
  address = "",
  host,
  tags,
  load = 0,
  roundTripMs,
  clockOffsetMs = 0,
}: PeerSummary): string[] {
  if (host === undefined || roundTripMs === undefined) return [shortId(id), address, "(does not answer)"];
  const offset = `${clockOffsetMs < 0 ? "" : "+"}${clockOffsetMs.toFixed(1)} ms`;
  return [
    shortId(id),
    address,
    host,
    tags?.join(",") ?? "",
    formatPercent(load),
    `${roundTripMs.toFixed(1)} ms`,
    offset,
  ];
}

function describeGap({ from, to }: NodeSummary["gaps"][number]): string {
  const timeOf = (time: number): string => new Date(time / MILLISECOND).toISOString();
  return `Nobody listened${from === undefined ? "" : ` from ${timeOf(from)}`} until ${timeOf(to)}.`;
}

function nodeRows([name, node]: [string, NodeSummary]): string[][] {
  const { peer, moves, behavior, rate, stats, lost, served, problems, standbys, risk, doubtful, gaps } = node;
  const pool = Object.entries(served).map(([id, calls]) => `${calls} calls on ${shortId(id)}`);
  const losses = Object.entries(lost).map(([reason, count]) => `${count} ${reason}`);
  const remarks = [
    behavior,
    stats?.status,
    ...pool,
    ...losses,
    doubtful > 0 && `${doubtful} in doubt`,
    standbys.length > 0 && `standby on ${standbys.map(shortId).join(" and ")}`,
  ]
    .filter(Boolean)
    .join(", ");
  const figures = [rate?.toFixed(1), stats?.emitted, stats && totalOf(stats.dropped), totalOf(lost), moves];
  const row = [name, peer ? shortId(peer) : "waiting", ...figures.map((figure) => String(figure ?? ""))];
  const [first = "", ...rest] = [...problems, remarks, risk ?? "", ...gaps.map(describeGap)].filter(Boolean);
  return [[...row, first], ...rest.map((line) => [...row.map(() => ""), line])];
}

export function formatWorkflow({ name, version, phase, origin, nodes }: WorkflowSummary): string {
  const troubled = Object.keys(nodes).filter((node) => nodes[node]?.stats?.fault !== undefined);
  const faults = troubled.length > 0 ? ` with faults in ${troubled.join(", ")}` : "";
  const title = `${name}: ${phase}${faults}, version ${version}, ${origin ? `run by ${shortId(origin)}` : "deployed"}`;
  const rows = Object.entries(nodes).flatMap(nodeRows);
  const heading = ["node", "peer", "out/s", "out", "dropped", "lost", "moves", ""];
  return rows.length === 0 ? title : `${title}\n${formatTable([heading, ...rows], [2, 3, 4, 5, 6])}`;
}

export function formatStatus({ peers, workflows }: MeshStatus): string {
  const heading = ["peer", "address", "host", "tags", "load", "round trip", "clock offset"];
  const sections = workflows.length > 0 ? workflows.map(formatWorkflow) : ["No workflows."];
  return [formatTable([heading, ...peers.map(peerRow)], [4, 5, 6]), ...sections].join("\n\n");
}
