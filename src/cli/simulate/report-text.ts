import type { PeerReport, Report } from "../../simulator/rehearsal/report.ts";
import { formatTable } from "../output.ts";
import { formatDelay, formatShare } from "./figures.ts";

const MOST_PEERS = 12;
const MOST_EVENTS = 30;
const ORIGIN_DIED = "Peer 0 runs the workflow, as tutti run does, so its crash ends it.";
const ALL_LOCAL =
  'Every node ran on peer 0. A node leaves its input\'s peer for want of room, or by its "where".';

function listCounts(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ");
}

function actuatorTable({ actuators }: Report): string {
  const rows = Object.entries(actuators).map(([name, { expected, delivered, share, delayMs, ...flaws }]) => [
    name,
    `${delivered} of ${expected}`,
    expected === 0 ? "-" : formatShare(share),
    ...[delayMs.p50, delayMs.p99, delayMs.max].map(formatDelay),
    listCounts({ altered: flaws.altered, extra: flaws.extra, "out of order": flaws.outOfOrder }),
  ]);
  return formatTable(
    [["actuator", "delivered", "share", "delay p50", "p99", "max"], ...rows],
    [1, 2, 3, 4, 5],
  );
}

function peerTable({ peers, elapsedMs }: Report): string {
  const byWork = (a: PeerReport, b: PeerReport): number =>
    b.nodes.length - a.nodes.length || b.load - a.load || b.sent - a.sent;
  const shown = peers.toSorted(byWork).slice(0, MOST_PEERS);
  const rows = shown
    .sort((a, b) => a.peer - b.peer)
    .map(({ peer, alive, tags, nodes, load, sent, received, bytesSent }) => [
      `${peer}${tags.length > 0 ? ` (${tags.join(", ")})` : ""}`,
      formatShare(load),
      `${sent}`,
      `${received}`,
      ((8 * bytesSent) / Math.max(elapsedMs, 1_000) / 1_000).toFixed(2),
      [...(alive ? [] : ["crashed"]), ...nodes].join(", "),
    ]);
  const table = formatTable(
    [["peer", "load", "sent", "received", "Mbit/s out", "nodes"], ...rows],
    [1, 2, 3, 4],
  );
  return peers.length > shown.length
    ? `${table}\nand ${peers.length - shown.length} peers with less to do`
    : table;
}

function eventTable({ events }: Report): string {
  const rows = events
    .slice(0, MOST_EVENTS)
    .map(({ atMs, what }) => [atMs === 0 ? "0s" : formatDelay(atMs), what]);
  if (events.length > MOST_EVENTS)
    rows.push(["", `and ${events.length - MOST_EVENTS} more, which --json lists`]);
  return formatTable(rows, [0]);
}

export function reportText(report: Report): string {
  const { share, objects, elapsedMs, messages, finished, lost, behaviors } = report;
  const [origin, ...others] = report.peers;
  const plan = Object.entries(behaviors).map(([node, behavior]) => `${node} ${behavior}`);
  const summary = [
    `${formatShare(share)} of the results of ${objects} objects were delivered in ${formatDelay(elapsedMs)}.`,
    finished
      ? ""
      : origin?.alive
        ? "The workflow had not finished when the simulation gave up."
        : ORIGIN_DIED,
    others.length > 0 && others.every(({ nodes, load }) => nodes.length === 0 && load === 0) ? ALL_LOCAL : "",
    listCounts(lost) && `Routing counted as lost: ${listCounts(lost)}.`,
    `${messages.total} messages: ${messages.perObject.toFixed(1)} for each object, and ${messages.upkeep} of upkeep.`,
    plan.length > 0 ? `Behaviors: ${plan.join(", ")}.` : "",
  ];
  return [summary.filter(Boolean).join("\n"), actuatorTable(report), peerTable(report), eventTable(report)]
    .filter(Boolean)
    .join("\n\n");
}
