import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { AdaptingSite } from "../adaptation/site.ts";
import { type Parcel, packParcels, unpackParcels } from "../channel/batch.ts";
import { nextEpoch } from "../routing/claims.ts";
import { type Body, expectWellFormed } from "../run/messages.ts";
import { CallServer } from "../spread/call-server.ts";
import type { PeerId } from "../substrate.ts";

/** The first calls run on cold code. */
const CALLS = 8;
const GAP = SECOND;
const LONGEST = 10 * SECOND;
const REPEAT_AFTER = 60 * SECOND;
/** A move must save this share of a call's time. */
const LEAST_SAVING = 0.3;
/** A better behavior is taken to cost this many times the next, which is what a faster peer would save on. */
const STEP_COST = 3;
const LEAST_WORTH = 2 * MILLISECOND;

/** A node as its owner sees it. */
export interface Performer {
  readonly node: number;
  readonly epoch: number;
  readonly rank: number;
  /** The least time of its latest calls. */
  readonly busy: Micros;
  readonly input: Parcel;
}

/** Whether a call whose result is thrown away changes nothing. */
function mayAudition({ operator, behaviors, routing }: WorkflowNode): boolean {
  if (!operator || operator.role === "sensor" || operator.role === "actuator" || operator.physical)
    return false;
  const access = behaviors.flatMap(({ params }) => operator.access?.(params) ?? []);
  return routing.scheme === "pinned" && !operator.onTimer && access.every((each) => each.startsWith("read:"));
}

/** Finds a faster peer for a node, with no harm to the run: others time its operator on a copy of one object. */
export class PeerBenchmarks {
  private readonly site: AdaptingSite;
  /** By node and peer. */
  private readonly asked = new Map<string, { readonly at: Micros; readonly wait: Micros }>();
  private readonly servers = new Map<number, { readonly server: CallServer; readonly since: Micros }>();
  private latest: (Performer & { readonly peer: PeerId; readonly at: Micros }) | undefined;
  private nextAt: Micros = -Infinity;

  constructor(site: AdaptingSite) {
    this.site = site;
  }

  /** Asks one more peer, if that is due. */
  hold(performers: () => readonly Performer[]): void {
    const { site } = this;
    const now = site.clock.now();
    if (now < this.nextAt) return;
    this.nextAt = now + GAP;
    for (const [key, { at }] of this.asked) if (now - at >= 2 * REPEAT_AFTER) this.asked.delete(key);
    for (const performer of [...performers()].sort((a, b) => b.busy - a.busy)) {
      const { node, epoch, rank, busy, input } = performer;
      if (site.isFixed(node) || !mayAudition(site.shape.node(node)) || busy * STEP_COST ** rank < LEAST_WORTH)
        continue;
      const isDue = (peer: PeerId): boolean => {
        const { at = -Infinity, wait = 0 } = this.asked.get(`${node} ${peer}`) ?? {};
        return peer !== site.self && now - at >= wait;
      };
      const peer = site.members(node).find(isDue);
      if (peer === undefined) continue;
      // A peer that has just joined may not answer yet, and a busy link may soon be quicker.
      const wait = Math.min(REPEAT_AFTER, 2 * (this.asked.get(`${node} ${peer}`)?.wait ?? GAP));
      this.asked.set(`${node} ${peer}`, { at: now, wait });
      this.latest = { ...performer, peer, at: now };
      try {
        site.post(peer, "route.audition", { node, epoch, behavior: rank, batch: packParcels([input]) });
      } catch {
        // Its input is not plain data, so the node could not run on another peer anyway.
      }
      return;
    }
  }

  onAudition({ node, epoch, behavior: rank, batch }: Body<"route.audition">, from: PeerId): void {
    const { site } = this;
    const [parcel] = unpackParcels(batch);
    const behavior = site.shape.node(node).behaviors[rank];
    expectWellFormed(parcel && behavior, "no such call can be made");
    const since = site.clock.now();
    if (since - (this.servers.get(node)?.since ?? since) >= LONGEST) this.dismiss(node);
    if (this.servers.has(node) || !site.offers(node) || !mayAudition(site.shape.node(node))) return;
    // A peer on which the operator fails just gives no answer.
    const offstage = Object.assign(Object.create(site), { fail: () => {}, report: () => {} });
    const server = new CallServer(offstage, node);
    this.servers.set(node, { server, since });
    const call = (left: number, least: Micros): void => {
      const answer = ({ busy: took, drops }: { busy: Micros; drops: string[] }): void => {
        const busy = Math.min(least, took);
        if (left > 1 && drops.length === 0) site.clock.defer(() => call(left - 1, busy));
        else site.clock.defer(() => this.dismiss(node));
        if (left > 1 || drops.length > 0) return;
        site.post(from, "route.auditioned", { node, epoch, busy, spent: site.clock.now() - since });
      };
      server.offer({ ...parcel, id: `${left}`, behavior, answer });
    };
    call(CALLS, Infinity);
  }

  onAuditioned({ node, epoch, busy, spent }: Body<"route.auditioned">, from: PeerId): void {
    const { site, latest } = this;
    if (latest?.peer !== from || latest.node !== node || site.claims.of(node)?.epoch !== epoch) return;
    this.latest = undefined;
    // The object went there and an answer came back, so this counts the link's delay and its bandwidth.
    const travel = site.clock.now() - latest.at - spent;
    const saved = latest.busy - busy;
    if (saved < LEAST_SAVING * latest.busy)
      this.asked.set(`${node} ${from}`, { at: latest.at, wait: REPEAT_AFTER });
    else if (saved * STEP_COST ** latest.rank >= travel) this.move(latest, from, busy);
  }

  close(): void {
    for (const node of this.servers.keys()) this.dismiss(node);
  }

  private move({ node, epoch, busy: ownTime }: Performer, to: PeerId, busy: Micros): void {
    const { site } = this;
    const message = `A call takes ${Math.round((100 * busy) / ownTime)}% of the time on another peer, so it moves there.`;
    site.report({ type: "note", node: site.shape.node(node).name, message });
    site.publish({ node, epoch: nextEpoch(epoch, to), peer: to, state: "held" });
  }

  private dismiss(node: number): void {
    void this.servers.get(node)?.server.close();
    this.servers.delete(node);
  }
}
