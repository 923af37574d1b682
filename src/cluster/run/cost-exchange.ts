import type { Micros } from "../../core/time.ts";
import { MILLISECOND, SECOND } from "../../core/time.ts";
import { Level } from "../../engine/adapt/level.ts";
import { remember } from "../../engine/adapt/remember.ts";
import type { RemoteCosts } from "../../engine/adapt/survey.ts";
import type { NodeFacts } from "../../engine/adapt/task-facts.ts";
import { nextEpoch } from "../../engine/run/run-state.ts";
import type { Measurement } from "../../engine/task/meter.ts";
import type { ProcessorTask } from "../../engine/task/processor-task.ts";
import { ALL_ROOM, type Link, type Machine, roomBeside, USUAL_LINK } from "../../planner/placement/site.ts";
import { FULL_LOAD } from "../election/election.ts";
import { TICK } from "../membership/failure-detector.ts";
import type { PeerId } from "../substrate.ts";
import type { Body } from "./messages.ts";
import { MOST_CALLS_REPORTED } from "./messages.ts";
import type { RunContext } from "./run-context.ts";
import { Tenancy } from "./tenancy.ts";

/** The time that smaller objects take to send is lost in the clocks' error. */
const LEAST_BYTES = 16_384;
const SURVEY_GAP = 500 * MILLISECOND;
const ANSWER_HOLDS = 2 * SECOND;
const MOST_SURVEYED = 32;
/** A burst, such as the catching up after a failover, is no strain. */
const FULL_FOR = 2 * SECOND;

type NodeReport = Body<"route.costs">["nodes"][number];
type Call = { behavior: number; busy: Micros; delay: Micros; at: Micros };

interface Heard {
  readonly report: NodeReport;
  /** Of the latest calls, the least delay since entering. */
  readonly delayMs: number | undefined;
}

/**
 * Between a plan's leader and the other peers. Owners report their tasks' times, and are told when to shed load.
 * While the leader looks for a better plan, it also asks the members of the nodes' pools what room they have.
 */
export class CostExchange implements RemoteCosts {
  readonly adapts: boolean;
  private readonly context: RunContext;
  private readonly tenancy: Tenancy;
  /** Of all the runs on this peer. */
  private readonly all: () => readonly CostExchange[];
  /** Since the last report. */
  private readonly calls = new WeakMap<ProcessorTask, Call[]>();
  private readonly heard = new Map<string, Heard>();
  private readonly machines = new Map<PeerId, Body<"route.costs">["machine"]>();
  private readonly answers = new Map<PeerId, Body<"route.surveyed"> & { readonly at: Micros }>();
  /** By sender and receiver, with the time that a byte takes. */
  private readonly links = new Map<string, { ms: number; readonly sending: Level }>();
  private hasNews = false;
  private longestWait: Micros | undefined;
  private reportedAt: Micros = -Infinity;
  private surveyedAt: Micros = -Infinity;
  private fullSince: Micros | undefined;

  constructor(context: RunContext, adapts: boolean, all: () => readonly CostExchange[]) {
    this.context = context;
    this.adapts = adapts;
    this.all = all;
    this.tenancy = new Tenancy(context);
  }

  note(task: ProcessorTask, { busy, delay }: Measurement): void {
    const behavior = task.node.behaviors.findIndex(({ name }) => name === task.behavior.name);
    const calls = this.calls.get(task) ?? [];
    this.calls.set(task, calls);
    this.hasNews = true;
    if (calls.push({ behavior, busy, delay, at: this.context.clock.now() }) > MOST_CALLS_REPORTED)
      calls.shift();
  }

  factsOf(node: string): NodeFacts | undefined {
    const report = this.heard.get(node)?.report;
    return report?.epoch === this.context.state.ownerOf(node)?.epoch ? report : undefined;
  }

  machineOf(name: PeerId): Machine {
    const told = name === this.context.self ? this.ownMachine() : this.machines.get(name);
    return { name, cores: 1, room: ALL_ROOM, ...told };
  }

  /** A link that no channel has crossed is taken to be like the worse of its ends' links to this peer. */
  linkOf(from: PeerId, to: PeerId): Link {
    const known = this.links.get(`${from} ${to}`) ?? this.links.get(`${to} ${from}`);
    return {
      ms: known?.ms ?? Math.max(this.oneWayMs(from), this.oneWayMs(to)),
      msPerByte: known?.sending.value ?? USUAL_LINK.msPerByte,
    };
  }

  offers(): Map<PeerId, ReadonlySet<string>> {
    const { clock, contacts, self, state, post } = this.context;
    const now = clock.now();
    for (const [peer, { at }] of this.answers) {
      const isStale = now - at > ANSWER_HOLDS + 2 * contacts.roundTrip(peer);
      if (isStale || contacts.suspected(peer)) this.answers.delete(peer);
    }
    if (now - this.surveyedAt >= SURVEY_GAP) {
      this.surveyedAt = now;
      const peers = new Set([
        ...state.contents().owners.map(({ peer }) => peer),
        ...this.answers.keys(),
        ...this.members(),
        ...[...this.answers.values()].flatMap(({ others }) => others),
      ]);
      peers.delete(self);
      for (const peer of [...peers].slice(0, MOST_SURVEYED)) {
        contacts.watch(peer);
        post(peer, "route.survey", {});
      }
    }
    const answered = [...this.answers].map(([peer, { offers }]) => [peer, new Set(offers)] as const);
    return new Map([[self, new Set(this.ownOffers())], ...answered]);
  }

  move(node: string, peer: PeerId): void {
    this.context.appoint(node, nextEpoch(this.context.state.ownerOf(node)?.epoch, peer), peer);
  }

  tick(): void {
    const { run, clock, self, post } = this.context;
    const { adapter, leader } = run.planning;
    const now = clock.now();
    if (this.all().length > 1) this.tenancy.measure(now);
    if (!adapter) this.watchForStrain(now);
    if (!this.hasNews || !adapter || leader === undefined || now - this.reportedAt < TICK / 2) return;
    this.reportedAt = now;
    this.hasNews = false;
    const nodes = run.tasks.processors().map((task) => this.reportOn(task, adapter.facts.of(task), now));
    if (leader === self) for (const report of nodes) this.hear(report, self, now);
    else post(leader, "route.costs", { machine: this.ownMachine(), nodes });
    adapter.shed(leader === self ? adapter.longestWait : this.longestWait);
    this.longestWait = undefined;
    run.planning.threads.follow();
  }

  onCosts({ machine, nodes }: Body<"route.costs">, from: PeerId): void {
    const { run, state, clock, post } = this.context;
    const { adapter } = run.planning;
    if (!adapter?.controller) return;
    const now = clock.now();
    remember(this.machines, from, machine);
    for (const report of nodes) {
      const { node, epoch, calls } = report;
      if (state.ownerOf(node)?.epoch !== epoch) continue;
      this.hear(report, from, now);
      for (const call of calls) adapter.observe(node, call.behavior, call, now - call.age);
    }
    const { longestWait } = adapter;
    if (longestWait !== undefined) post(from, "route.shed", { longestWait });
  }

  onShed({ longestWait }: Body<"route.shed">): void {
    this.longestWait = longestWait;
  }

  onSurvey(from: PeerId): void {
    const answer = { machine: this.ownMachine(), offers: this.ownOffers(), others: this.members() };
    this.context.post(from, "route.surveyed", answer);
  }

  onSurveyed(answer: Body<"route.surveyed">, from: PeerId): void {
    remember(this.machines, from, answer.machine);
    this.answers.set(from, { ...answer, at: this.context.clock.now() });
  }

  /** A run with no goal is not timed, which would slow it, until one of its peers is full. */
  private watchForStrain(now: Micros): void {
    const { mode, effort, state, run, graph } = this.context;
    this.fullSince = mode === "recorded" || effort.load < FULL_LOAD ? undefined : (this.fullSince ?? now);
    if (now - (this.fullSince ?? now) < FULL_FOR || state.get("strained")) return;
    if ([...run.tasks.nodes].every((node) => graph.isFixed(node) || graph.isSensor(node))) return;
    state.decide("strained", true);
    run.planning.review();
  }

  private ownMachine(): Body<"route.costs">["machine"] {
    const others = this.all().flatMap((other) => (other !== this && other.tenancy.tenant) || []);
    return { cores: this.context.run.options.threads?.cores ?? 1, room: roomBeside(others) };
  }

  private ownOffers(): string[] {
    return this.context.graph.nodes.flatMap(({ name }) => (this.context.offers(name) ? name : []));
  }

  private members(): PeerId[] {
    return [...new Set(this.context.graph.nodes.flatMap(({ name }) => this.context.members(name)))];
  }

  /** By the quickest exchange, since the rest also waited for a busy thread. */
  private oneWayMs(peer: PeerId): number {
    return (this.context.contacts.bestSample(peer)?.roundTrip ?? 0) / 2 / MILLISECOND;
  }

  private hear(report: NodeReport, peer: PeerId, now: Micros): void {
    const { run, graph, state } = this.context;
    const { node, epoch, thread, calls, linkMs, inputBytes = 0 } = report;
    const earlier = this.heard.get(node);
    const hasMoved =
      earlier &&
      (earlier.report.epoch !== epoch || (earlier.report.thread === "worker") !== (thread === "worker"));
    if (hasMoved) run.planning.adapter?.onMove(node);
    const delayMs = Math.min(...calls.map(({ delay }) => delay)) / MILLISECOND;
    this.heard.set(node, { report, delayMs: calls.length > 0 ? delayMs : earlier?.delayMs });
    const [channel, ...others] = graph.inputs(node);
    // A fusion waits for its inputs, which says nothing of its links.
    if (calls.length === 0 || linkMs === 0 || !channel || others.length > 0) return;
    const key = `${state.ownerOf(channel.from)?.peer} ${peer}`;
    const link = this.links.get(key) ?? { ms: linkMs, sending: new Level() };
    remember(this.links, key, link);
    link.ms = linkMs;
    const arrivalMs = Math.min(...calls.map(({ delay, busy }) => delay - busy)) / MILLISECOND;
    const sendingMs = arrivalMs - (this.heard.get(channel.from)?.delayMs ?? 0) - linkMs;
    if (inputBytes >= LEAST_BYTES) link.sending.add(Math.max(0, sendingMs) / inputBytes, now);
  }

  private reportOn(task: ProcessorTask, facts: NodeFacts, now: Micros): NodeReport {
    const { graph, state, self } = this.context;
    const { name: node, routing, concurrency } = task.node;
    const senders = graph.inputs(node).map(({ from }) => state.ownerOf(from)?.peer ?? self);
    const peers = routing.scheme === "pinned" ? 1 : this.context.members(node).length;
    return {
      ...facts,
      ...(peers > 1 && { thread: "apart", width: peers * concurrency }),
      node,
      epoch: state.ownerOf(node)?.epoch ?? 0,
      linkMs: Math.max(0, ...senders.map((peer) => this.oneWayMs(peer))),
      calls: (this.calls.get(task)?.splice(0) ?? []).map(({ at, busy, delay, behavior }) => ({
        behavior,
        delay,
        busy: Math.max(0, busy),
        age: now - at,
      })),
    };
  }
}
