import type { MeshClient } from "../../cluster/deploy/client.ts";
import { summariseWorkflows } from "../../cluster/deploy/summary.ts";
import { TIME } from "../../cluster/deploy/topics.ts";
import type { Rpc } from "../../cluster/rpc.ts";
import { type PeerId, shortId } from "../../cluster/substrate.ts";
import { MILLISECOND } from "../../core/time.ts";
import { realClock } from "../real-clock.ts";
import type { Libp2pSubstrate } from "./network/substrate.ts";
import type { MeshStatus, PeerSummary } from "./types.ts";

const CLOCK_SAMPLES = 5;
/** How long a peer that has gone silent stays in the status. */
const SHOWN_FOR_MS = 30_000;

/** The quickest of a few exchanges, whose offset is wrong by at most half its round trip. */
async function measureClock(
  rpc: Rpc,
  peer: PeerId,
): Promise<Pick<PeerSummary, "roundTripMs" | "clockOffsetMs">> {
  let best: { roundTripMs: number; clockOffsetMs: number } | undefined;
  for (let sample = 0; sample < CLOCK_SAMPLES; sample++) {
    const askedAt = realClock.now();
    const theirs = await rpc.ask(peer, TIME, null);
    if (theirs === undefined) break;
    const roundTrip = realClock.now() - askedAt;
    const clockOffsetMs =
      Math.round(theirs - askedAt - (realClock.wallOffset?.() ?? 0) - roundTrip / 2) / MILLISECOND;
    if (!best || roundTrip / MILLISECOND < best.roundTripMs)
      best = { roundTripMs: roundTrip / MILLISECOND, clockOffsetMs };
  }
  return best ?? {};
}

export async function readStatus(substrate: Libp2pSubstrate, client: MeshClient): Promise<MeshStatus> {
  const { rpc, registry } = client.parts;
  const [reports] = await Promise.all([client.reports(), client.sync()]);
  const lately = [...substrate.remotes.values()].filter(
    ({ isDead, seenAtMs }) => !isDead && performance.now() - seenAtMs < SHOWN_FOR_MS,
  );
  const cards = [substrate.card, ...lately.flatMap(({ card }) => card ?? [])];
  const peers = cards
    .filter(({ isMember }) => isMember)
    .sort((a, b) => (`${a.addresses[0]}` < `${b.addresses[0]}` ? -1 : 1))
    .map(async ({ id, addresses: [address] }) => {
      const { host, tags, load } = reports.get(id) ?? {};
      return {
        id,
        name: shortId(id),
        address,
        host,
        tags,
        load,
        ...(reports.has(id) && (await measureClock(rpc, id))),
      };
    });
  return { peers: await Promise.all(peers), workflows: summariseWorkflows(reports, registry.entries()) };
}
