import { serveMetrics, type Vitals, vitalsOf } from "../../editor/metrics.ts";
import type { RunHandle } from "../../engine/run/run-handle.ts";
import type { Member } from "../../platform/mesh/member.ts";
import { blame, say } from "../output.ts";
import type { RunHooks } from "../run/run-in-terminal.ts";
import type { Venue } from "../run/venue.ts";
import type { MetricsFlags } from "./options.ts";

/** Serves until the process ends. */
export async function offerMetrics({ metrics, json }: MetricsFlags, read: () => Vitals): Promise<void> {
  if (!metrics) return;
  const { authority, reach } = await serveMetrics(metrics.host, metrics.port, read).catch(blame("--metrics"));
  const url = `http://${authority}/metrics`;
  say(json ? JSON.stringify({ type: "metrics", url }) : `Metrics are at ${url} (${reach}).`);
}

export async function offerRunMetrics(flags: MetricsFlags, { member }: Venue): Promise<RunHooks> {
  let running: RunHandle | undefined;
  await offerMetrics(flags, () => (member ? peerVitalsOf(member) : vitalsOf(running)));
  return {
    onStart(run) {
      running = run;
      const forget = (): void => {
        if (running === run) running = undefined;
      };
      run.finished.then(forget, forget);
    },
  };
}

export function peerVitalsOf(member: Member): Vitals {
  const nodes = member
    .report()
    .workflows.flatMap(({ name: workflow, nodes }) =>
      [...nodes].flatMap(([node, { stats }]) => (stats ? { workflow, node, stats } : [])),
    );
  return { running: true, nodes };
}

export function offerPeerMetrics(flags: MetricsFlags, member: Member): Promise<void> {
  return offerMetrics(flags, () => peerVitalsOf(member));
}
