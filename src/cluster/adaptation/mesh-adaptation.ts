import { MILLISECOND, type Micros } from "../../core/time.ts";
import { Shedder } from "../../engine/adapt/shedder.ts";
import type { ProcessorTask } from "../../engine/task/processor-task.ts";
import { modelOf } from "../../planner/model.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Parcel } from "../channel/batch.ts";
import { PeerBenchmarks, type Performer } from "../election/peer-benchmarks.ts";
import { TICK } from "../membership/failure-detector.ts";
import type { Instance } from "../peer/instance.ts";
import { type Body, expectWellFormed, MOST_CALLS_REPORTED } from "../run/messages.ts";
import type { PeerId } from "../substrate.ts";
import { Judge, type NodeReport } from "./judge.ts";
import type { AdaptingSite } from "./site.ts";

const CALLS_COMPARED = 8;

interface Watch {
  readonly part: ProcessorTask;
  /** Since the last report. */
  calls: { readonly behavior: number; readonly busy: Micros; readonly delay: Micros; readonly at: Micros }[];
  /** The latest calls of one behavior, and the input of the last. */
  recent: { readonly rank: number; readonly times: Micros[]; input: Parcel } | undefined;
}

/**
 * One peer's part in holding a workflow's goal. Owners report their nodes' times to the owner of the workflow's
 * last node, which sees the results' delay and judges. That part passes on with the node.
 */
export class MeshAdaptation {
  readonly auditions: PeerBenchmarks;
  private readonly site: AdaptingSite;
  private readonly workflow: Workflow;
  private readonly judged: number;
  private readonly watches = new Map<Instance, Watch>();
  private readonly shedder = new Shedder();
  private judge: Judge | undefined;
  private longestWait: Micros | undefined;
  private reportedAt: Micros = -Infinity;

  constructor(site: AdaptingSite, workflow: Workflow) {
    this.site = site;
    this.workflow = workflow;
    this.judged = modelOf(workflow).ends.at(-1) ?? 0;
    this.auditions = new PeerBenchmarks(site);
  }

  tick(instances: Iterable<Instance>): void {
    const { site, watches } = this;
    const now = site.clock.now();
    const current = new Set(instances);
    for (const instance of watches.keys()) if (!current.has(instance)) watches.delete(instance);
    for (const instance of current) if (!watches.has(instance)) this.watch(instance);
    const judge = site.claims.of(this.judged)?.peer;
    if (judge !== site.self) this.judge = undefined;
    if (now - this.reportedAt < TICK / 2) return;
    this.reportedAt = now;
    const isNews = [...watches.values()].some(({ calls }) => calls.length > 0);
    if (judge === undefined || !isNews) return;
    site.post(judge, "route.costs", {
      nodes: [...watches].map(([instance, watch]) => this.report(instance, watch, now)),
    });
    this.shedder.review(
      [...watches.values()].map(({ part }) => part),
      this.longestWait,
      now,
    );
    this.longestWait = undefined;
    const isReduced = ({ behaviors, pin }: Workflow["nodes"][number], node: number): boolean =>
      pin === undefined && site.behaviorOf(node) !== behaviors[0];
    if (site.shape.nodes.some(isReduced)) this.auditions.hold(() => this.performers());
  }

  onCosts({ nodes }: Body<"route.costs">, from: PeerId): void {
    const { site } = this;
    expectWellFormed(
      nodes.every(({ node }) => node < site.shape.nodes.length),
      "there is no such node",
    );
    if (site.claims.of(this.judged)?.peer !== site.self) return;
    this.judge ??= new Judge(site, this.workflow);
    this.judge.hear(nodes);
    const { longestWait } = this.judge;
    if (longestWait !== undefined) site.post(from, "route.shed", { longestWait });
  }

  onShed({ longestWait }: Body<"route.shed">): void {
    this.longestWait = longestWait;
  }

  private watch(instance: Instance): void {
    const { stage: part } = instance;
    const watch: Watch = { part, calls: [], recent: undefined };
    this.watches.set(instance, watch);
    part.measure(({ value, header, busy, delay }) => {
      const rank = part.node.behaviors.indexOf(part.behavior);
      const input = { value, header };
      const call = { behavior: rank, busy, delay, at: this.site.clock.now() };
      if (watch.calls.push(call) > MOST_CALLS_REPORTED) watch.calls.shift();
      if (watch.recent?.rank !== rank) watch.recent = { rank, times: [], input };
      watch.recent.input = input;
      if (watch.recent.times.push(busy) > CALLS_COMPARED) watch.recent.times.shift();
    });
  }

  private report({ node, epoch }: Instance, watch: Watch, now: Micros): NodeReport {
    const { shape, claims, contacts, self } = this.site;
    const { part, calls } = watch;
    watch.calls = [];
    const senders = shape.inputs(node).map(({ from }) => claims.of(from)?.peer ?? self);
    const roundTrip = Math.max(0, ...senders.map((peer) => (peer === self ? 0 : contacts.roundTrip(peer))));
    const peers = part.node.routing.scheme === "pinned" ? 1 : Math.max(1, this.site.members(node).length);
    return {
      node,
      epoch,
      offered: part.offered,
      width: part.worksApart || peers > 1 ? peers * part.node.concurrency : undefined,
      linkMs: roundTrip / 2 / MILLISECOND,
      calls: calls.map(({ at, busy, ...call }) => ({ ...call, busy: Math.max(0, busy), age: now - at })),
    };
  }

  private performers(): Performer[] {
    return [...this.watches].flatMap(([{ node, epoch }, { recent }]) =>
      recent?.times.length === CALLS_COMPARED
        ? [{ node, epoch, rank: recent.rank, busy: Math.min(...recent.times), input: recent.input }]
        : [],
    );
  }
}
