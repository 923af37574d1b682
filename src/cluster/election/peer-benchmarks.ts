import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { nextEpoch } from "../../engine/run/run-state.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { type Parcel, packParcels, unpackParcels } from "../channel/batch.ts";
import { type Body, expectWellFormed } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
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
export interface TimedNode {
  readonly node: string;
  readonly epoch: number;
  readonly rank: number;
  /** The least time of its latest calls. */
  readonly busy: Micros;
  readonly input: Parcel;
}

/** Whether a call whose result is thrown away changes nothing. */
function mayBenchmark({ operator, behaviors, routing }: WorkflowNode): boolean {
  if (!operator || operator.role === "sensor" || operator.role === "actuator" || operator.physical)
    return false;
  const access = behaviors.flatMap(({ params }) => operator.access?.(params) ?? []);
  return routing.scheme === "pinned" && !operator.onTimer && access.every((each) => each.startsWith("read:"));
}

/** Finds a faster peer for a node, with no harm to the run: others time its operator on a copy of one object. */
export class PeerBenchmarks {
  private readonly context: RunContext;
  /** By node and peer. */
  private readonly asked = new Map<string, { readonly at: Micros; readonly wait: Micros }>();
  private readonly servers = new Map<string, { readonly server: CallServer; readonly since: Micros }>();
  private latest: (TimedNode & { readonly peer: PeerId; readonly at: Micros }) | undefined;
  private nextAt: Micros = -Infinity;

  constructor(context: RunContext) {
    this.context = context;
  }

  /** Asks one more peer, if that is due. */
  askNext(timedNodes: () => readonly TimedNode[]): void {
    const { context } = this;
    const now = context.clock.now();
    if (now < this.nextAt) return;
    this.nextAt = now + GAP;
    for (const [key, { at }] of this.asked) if (now - at >= 2 * REPEAT_AFTER) this.asked.delete(key);
    for (const timed of [...timedNodes()].sort((a, b) => b.busy - a.busy)) {
      const { node, epoch, rank, busy, input } = timed;
      if (
        context.graph.isFixed(node) ||
        !mayBenchmark(context.graph.node(node)) ||
        busy * STEP_COST ** rank < LEAST_WORTH
      )
        continue;
      const isDue = (peer: PeerId): boolean => {
        const { at = -Infinity, wait = 0 } = this.asked.get(`${node} ${peer}`) ?? {};
        return peer !== context.self && now - at >= wait;
      };
      const peer = context.members(node).find(isDue);
      if (peer === undefined) continue;
      // A peer that has just joined may not answer yet, and a busy link may soon be quicker.
      const wait = Math.min(REPEAT_AFTER, 2 * (this.asked.get(`${node} ${peer}`)?.wait ?? GAP));
      this.asked.set(`${node} ${peer}`, { at: now, wait });
      this.latest = { ...timed, peer, at: now };
      try {
        context.post(peer, "route.benchmark", { node, epoch, behavior: rank, batch: packParcels([input]) });
      } catch {
        // Its input is not plain data, so the node could not run on another peer anyway.
      }
      return;
    }
  }

  onBenchmark({ node, epoch, behavior: rank, batch }: Body<"route.benchmark">, from: PeerId): void {
    const { context } = this;
    const [parcel] = unpackParcels(batch);
    const behavior = context.run.planning.node(node).behaviors[rank];
    expectWellFormed(parcel && behavior, "no such call can be made");
    const since = context.clock.now();
    if (since - (this.servers.get(node)?.since ?? since) >= LONGEST) this.closeServer(node);
    if (this.servers.has(node) || !context.offers(node) || !mayBenchmark(context.graph.node(node))) return;
    // A peer on which the operator fails just gives no answer.
    const environment = { ...context.environmentFor(node), fail: () => {}, report: () => {} };
    const server = new CallServer(context.graph.node(node), environment);
    this.servers.set(node, { server, since });
    const call = (left: number, least: Micros): void => {
      const answer = ({ busy: took, drops }: { busy: Micros; drops: string[] }): void => {
        const busy = Math.min(least, took);
        if (left > 1 && drops.length === 0) context.clock.defer(() => call(left - 1, busy));
        else context.clock.defer(() => this.closeServer(node));
        if (left > 1 || drops.length > 0) return;
        context.post(from, "route.benchmarked", { node, epoch, busy, spent: context.clock.now() - since });
      };
      server.offer({ ...parcel, id: `${left}`, behavior, answer });
    };
    call(CALLS, Infinity);
  }

  onBenchmarked({ node, epoch, busy, spent }: Body<"route.benchmarked">, from: PeerId): void {
    const { context, latest } = this;
    if (latest?.peer !== from || latest.node !== node || context.state.ownerOf(node)?.epoch !== epoch) return;
    this.latest = undefined;
    // The object went there and an answer came back, so this counts the link's delay and its bandwidth.
    const travel = context.clock.now() - latest.at - spent;
    const saved = latest.busy - busy;
    if (saved < LEAST_SAVING * latest.busy)
      this.asked.set(`${node} ${from}`, { at: latest.at, wait: REPEAT_AFTER });
    else if (saved * STEP_COST ** latest.rank >= travel) this.move(latest, from, busy);
  }

  close(): void {
    for (const node of this.servers.keys()) this.closeServer(node);
  }

  private move({ node, epoch, busy: ownTime }: TimedNode, to: PeerId, busy: Micros): void {
    const { context } = this;
    const message = `A call takes ${Math.round((100 * busy) / ownTime)}% of the time on another peer, so it moves there.`;
    context.run.options.report({ type: "note", node, message });
    context.appoint(node, nextEpoch(epoch, to), to);
  }

  private closeServer(node: string): void {
    void this.servers.get(node)?.server.close();
    this.servers.delete(node);
  }
}
