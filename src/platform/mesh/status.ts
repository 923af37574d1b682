import type { Entry } from "../../cluster/registry/entry.ts";
import type { NodeStatus } from "../../cluster/run/status.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { MILLISECOND } from "../../core/time.ts";
import { realClock } from "../real-clock.ts";
import type { Rpc } from "./rpc.ts";
import { listReasons } from "./survey.ts";
import { type PeerReport, TIME, type WorkflowReport } from "./topics.ts";
import type { NodeSummary, PeerSummary, WorkflowSummary } from "./types.ts";

const CLOCK_SAMPLES = 5;

/** The quickest of a few exchanges, whose offset is wrong by at most half its round trip. */
export async function measureClock(
  rpc: Rpc,
  peer: PeerId,
): Promise<Pick<PeerSummary, "roundTripMs" | "clockOffsetMs">> {
  let best: { roundTripMs: number; clockOffsetMs: number } | undefined;
  for (let sample = 0; sample < CLOCK_SAMPLES; sample++) {
    const askedAt = realClock.now();
    const theirs = await rpc.ask(peer, TIME, null);
    if (theirs === undefined) break;
    const roundTrip = realClock.now() - askedAt;
    const clockOffsetMs = Math.round(theirs - askedAt - roundTrip / 2) / MILLISECOND;
    if (!best || roundTrip / MILLISECOND < best.roundTripMs)
      best = { roundTripMs: roundTrip / MILLISECOND, clockOffsetMs };
  }
  return best ?? {};
}

type Views = readonly (readonly [PeerId, WorkflowReport])[];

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
  const hasFailed = views.some(([, { failures }]) => failures.has(name));
  return {
    peer,
    moves: Math.max(0, generation - 1),
    behavior: (owned ?? seen[0]?.[1])?.behavior,
    rate: owned?.rate,
    stats: owned?.stats,
    lost,
    served: Object.fromEntries(seen.flatMap(([id, { served }]) => (served > 0 ? [[id, served]] : []))),
    problems: !owned && (hasFailed || reasons.length === views.length) ? listReasons(reasons) : [],
  };
}

/** Puts together what each peer sees. Of a deployed workflow, only the registry's version counts. */
export function summariseWorkflows(
  reports: ReadonlyMap<PeerId, PeerReport>,
  entries: readonly Entry[],
): WorkflowSummary[] {
  const all = [...reports].flatMap(([peer, { workflows }]) =>
    workflows.map((report) => [peer, report] as const),
  );
  const runs = all.flatMap(([peer, report]) =>
    report.origin === peer ? [{ ...report, phase: "running" as const }] : [],
  );
  const deployed = entries.flatMap(({ name, version, phase }) =>
    phase === "stopped" ? [] : [{ name, version, phase, origin: undefined }],
  );
  return [...deployed, ...runs]
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map(({ name, version, phase, origin }) => {
      const views = all.filter(([, report]) => report.version === version);
      const names = [...(views[0]?.[1].nodes.keys() ?? [])];
      const nodes = Object.fromEntries(names.map((node) => [node, summariseNode(node, views)]));
      return { name, version, phase, origin, nodes };
    });
}
