import { MAIN_PORT } from "../../core/stream.ts";
import { formatDuration, MILLISECOND } from "../../core/time.ts";
import type { RunStats } from "../../engine/observe/stats.ts";
import { type FusionStats, type NodeStats, totalOf } from "../../engine/observe/stats.ts";
import { formatTable } from "../output.ts";

const BAR_WIDTH = 30;

/** `toLocaleString` would cost each run the start-up of the locale data. */
function count(number: number): string {
  return String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ",");
}

function milliseconds(span: number | undefined): string {
  return span === undefined ? "" : formatDuration(Math.round(span * MILLISECOND));
}

function listCounts(counts: Readonly<Record<string, number>>): string {
  const some = Object.entries(counts).filter(([, number]) => number > 0);
  return some.map(([name, number]) => `${count(number)} ${name}`).join(", ");
}

function fusionDetails({ fused, unmatched, cutShort, inputs }: FusionStats): string[] {
  const results = `${count(fused)} fused, ${count(unmatched)} unmatched`;
  return [
    cutShort > 0 ? `${results}, ${count(cutShort)} cut short` : results,
    ...Object.entries(inputs).map(
      ([name, { used, unused, overflowed, held, late }]) =>
        `${name}: ${listCounts({ used, unused, overflowed, held, late }) || "nothing came"}`,
    ),
  ];
}

function details({ behavior, fusion, ports, filtered, dropped, queued, fault }: NodeStats): string[] {
  const usesOtherPorts = Object.entries(ports).some(([port, sent]) => port !== MAIN_PORT && sent > 0);
  const byPort = !fusion && usesOtherPorts ? listCounts(ports) : "";
  return [
    behavior && `behavior ${behavior}`,
    ...(fusion ? fusionDetails(fusion) : []),
    byPort && `by port: ${byPort}`,
    listCounts({ "filtered out": filtered, "left waiting": fusion ? 0 : queued }),
    totalOf(dropped) > 0 && `dropped: ${listCounts(dropped)}`,
    fault,
  ].filter((line) => typeof line === "string" && line !== "") as string[];
}

/** Accounts for every object. */
export function formatSummary(name: string, { elapsedMs, nodes }: RunStats): string {
  const rows = Object.entries(nodes).flatMap(([node, stats]) => {
    const [first = "", ...rest] = details(stats);
    const figures = [stats.received, stats.emitted, totalOf(stats.dropped)].map(count);
    return [[node, ...figures, first], ...rest.map((line) => ["", "", "", "", line])];
  });
  const table = formatTable([["node", "in", "out", "dropped", ""], ...rows], [1, 2, 3]);
  return `${name} ran for ${milliseconds(elapsedMs)}\n${table}`;
}

export function formatProgress({ share, elapsedMs, nodes }: RunStats): string {
  const sensors = Object.values(nodes).filter(({ role }) => role === "sensor");
  const read = `${count(sensors.reduce((sum, { received }) => sum + received, 0))} objects read`;
  if (!share) return read;
  const bar = "█".repeat(Math.round(Math.min(share, 1) * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
  const left = formatDuration(Math.ceil((elapsedMs * (1 - share)) / share / 1_000) * 1_000_000 || 1_000_000);
  return `${bar} ${Math.floor(share * 100)}%  ${read}, about ${left} left`;
}

/** Rates are taken since `earlier`. */
export function formatLiveTable(stats: RunStats, earlier: RunStats): string {
  const seconds = (stats.elapsedMs - earlier.elapsedMs) / 1_000;
  const rows = Object.entries(stats.nodes).map(([name, node]) => {
    const rate = (member: "received" | "emitted"): string => {
      const perSecond = (node[member] - (earlier.nodes[name]?.[member] ?? 0)) / seconds;
      return perSecond < 10 ? perSecond.toFixed(1) : count(perSecond);
    };
    const counts = [node.queued, totalOf(node.dropped)].map(count);
    const state = [node.behavior, node.status].filter(Boolean).join(", ");
    return [name, rate("received"), rate("emitted"), ...counts, milliseconds(node.delayMs), state];
  });
  return formatTable([["node", "in/s", "out/s", "queued", "dropped", "delay", ""], ...rows], [1, 2, 3, 4, 5]);
}
