import type { Micros } from "../../core/time.ts";
import { MILLISECOND } from "../../core/time.ts";
import type { RemoteCosts } from "../../engine/adapt/adapter.ts";
import type { Seat } from "../../engine/adapt/forecast.ts";
import { Level } from "../../engine/adapt/level.ts";
import type { Measurement } from "../../engine/task/meter.ts";
import { ProcessorTask } from "../../engine/task/processor-task.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { Parcel } from "../channel/batch.ts";
import type { TimedNode } from "../election/peer-benchmarks.ts";
import { PeerBenchmarks } from "../election/peer-benchmarks.ts";
import { TICK } from "../membership/failure-detector.ts";
import type { PeerId } from "../substrate.ts";
import type { Body } from "./messages.ts";
import { MOST_CALLS_REPORTED } from "./messages.ts";
import type { RunContext } from "./run-context.ts";

const CALLS_COMPARED = 8;
/** The time that smaller objects take to send is lost in the clocks' error. */
const LEAST_BYTES = 16_384;

type NodeReport = Body<"route.costs">["nodes"][number];

interface Timed {
  /** Since the last report. */
  calls: { behavior: number; busy: Micros; delay: Micros; at: Micros }[];
  /** The latest calls of one behavior, and the input of the last. */
  recent: { rank: number; times: Micros[]; input: Parcel };
}

interface Heard {
  report: NodeReport;
  /** Of the latest calls, the least delay since entering. */
  delayMs: number | undefined;
  /** The time that a byte takes to come from the node's input. */
  readonly sending: Level;
}

/** Owners report their tasks' times to the peer that leads the plan, and that tells them when to shed load. */
export class CostExchange implements RemoteCosts {
  readonly benchmarks: PeerBenchmarks;
  private readonly context: RunContext;
  private readonly timed = new WeakMap<ProcessorTask, Timed>();
  private readonly heard = new Map<string, Heard>();
  private hasNews = false;
  private longestWait: Micros | undefined;
  private reportedAt: Micros = -Infinity;

  constructor(context: RunContext) {
    this.context = context;
    this.benchmarks = new PeerBenchmarks(context);
  }

  note(task: ProcessorTask, { value, header, busy, delay }: Measurement): void {
    const rank = task.node.behaviors.findIndex(({ name }) => name === task.behavior.name);
    const input = { value, header };
    const timed = this.timed.get(task) ?? { calls: [], recent: { rank, times: [], input } };
    this.timed.set(task, timed);
    this.hasNews = true;
    if (timed.calls.push({ behavior: rank, busy, delay, at: this.context.clock.now() }) > MOST_CALLS_REPORTED)
      timed.calls.shift();
    if (timed.recent.rank !== rank) timed.recent = { rank, times: [], input };
    timed.recent.input = input;
    if (timed.recent.times.push(busy) > CALLS_COMPARED) timed.recent.times.shift();
  }

  seatOf(node: string): Seat {
    const { report, sending } = this.heard.get(node) ?? {};
    const thread = report?.width === undefined ? (this.context.state.ownerOf(node)?.peer ?? "") : undefined;
    const link = report && { ms: report.linkMs, msPerByte: sending?.value ?? 0 };
    return { thread, width: report?.width ?? 1, link };
  }

  countOf(node: string): number | undefined {
    return this.heard.get(node)?.report.offered;
  }

  tick(): void {
    const { run, clock, self, post } = this.context;
    const { planning, tasks } = run;
    const { adapter, leader } = planning;
    if (!this.hasNews || !adapter || leader === undefined) return;
    const now = clock.now();
    if (now - this.reportedAt < TICK / 2) return;
    this.reportedAt = now;
    this.hasNews = false;
    const nodes = tasks.processors().map((task) => this.reportOn(task, now));
    if (leader === self) for (const report of nodes) this.hear(report, now);
    else post(leader, "route.costs", { nodes });
    adapter.shed(leader === self ? adapter.longestWait : this.longestWait);
    this.longestWait = undefined;
    const isReduced = ({ name, behaviors, pin }: WorkflowNode): boolean =>
      pin === undefined && planning.behaviorOf(name) !== behaviors[0];
    if (planning.workflow.nodes.some(isReduced)) this.benchmarks.askNext(() => this.timedNodes());
  }

  onCosts({ nodes }: Body<"route.costs">, from: PeerId): void {
    const { run, state, clock, post } = this.context;
    const { adapter } = run.planning;
    if (!adapter?.controller) return;
    const now = clock.now();
    for (const report of nodes) {
      const { node, epoch, calls } = report;
      if (state.ownerOf(node)?.epoch !== epoch) continue;
      this.hear(report, now);
      for (const call of calls) adapter.observe(node, call.behavior, call, now - call.age);
    }
    const { longestWait } = adapter;
    if (longestWait !== undefined) post(from, "route.shed", { longestWait });
  }

  onShed({ longestWait }: Body<"route.shed">): void {
    this.longestWait = longestWait;
  }

  private hear(report: NodeReport, now: Micros): void {
    const { node, epoch, calls, linkMs } = report;
    const { adapter } = this.context.run.planning;
    const earlier = this.heard.get(node);
    if (earlier && earlier.report.epoch !== epoch) adapter?.onMove(node);
    const heard =
      earlier?.report.epoch === epoch ? earlier : { report, delayMs: undefined, sending: new Level() };
    this.heard.set(node, heard);
    heard.report = report;
    if (calls.length === 0) return;
    heard.delayMs = Math.min(...calls.map(({ delay }) => delay)) / MILLISECOND;
    const [channel, ...others] = this.context.graph.inputs(node);
    // A fusion waits for its inputs, which says nothing of its links.
    if (linkMs === 0 || !channel || others.length > 0) return;
    const bytes = adapter?.inputBytesOf(node) ?? 0;
    const arrivalMs = Math.min(...calls.map(({ delay, busy }) => delay - busy)) / MILLISECOND;
    const sendingMs = arrivalMs - (this.heard.get(channel.from)?.delayMs ?? 0) - linkMs;
    if (bytes >= LEAST_BYTES) heard.sending.add(Math.max(0, sendingMs) / bytes, now);
  }

  private reportOn(task: ProcessorTask, now: Micros): NodeReport {
    const { graph, state, contacts, self } = this.context;
    const { name: node, routing, concurrency } = task.node;
    const calls = this.timed.get(task)?.calls.splice(0) ?? [];
    const senders = graph.inputs(node).map(({ from }) => state.ownerOf(from)?.peer ?? self);
    const roundTrip = Math.max(0, ...senders.map((peer) => (peer === self ? 0 : contacts.roundTrip(peer))));
    const peers = routing.scheme === "pinned" ? 1 : Math.max(1, this.context.members(node).length);
    return {
      node,
      epoch: state.ownerOf(node)?.epoch ?? 0,
      offered: task.offered,
      width: task.worksApart || peers > 1 ? peers * concurrency : undefined,
      linkMs: roundTrip / 2 / MILLISECOND,
      calls: calls.map(({ at, busy, delay, behavior }) => ({
        behavior,
        delay,
        busy: Math.max(0, busy),
        age: now - at,
      })),
    };
  }

  private timedNodes(): TimedNode[] {
    return [...this.context.run.tasks.placed].flatMap(([node, { task, epoch }]) => {
      const recent = task instanceof ProcessorTask ? this.timed.get(task)?.recent : undefined;
      if (recent?.times.length !== CALLS_COMPARED) return [];
      return { node, epoch, rank: recent.rank, busy: Math.min(...recent.times), input: recent.input };
    });
  }
}
