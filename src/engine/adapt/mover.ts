import { hashText } from "../../core/hash.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { isBelow } from "../../planner/aim.ts";
import { arrange } from "../../planner/placement/arrange.ts";
import type { Choice, Demand } from "../../planner/placement/demand.ts";
import { type Arrangement, Judge, PLACED, type Problem } from "../../planner/placement/judge.ts";
import { MOST_UTILIZATION, type Seat } from "../../planner/placement/site.ts";
import type { RunController } from "../run/run-controller.ts";
import { delayOf } from "./forecast.ts";
import type { MeasuredModel } from "./measured-model.ts";
import { PeerSpeeds } from "./peer-speeds.ts";
import { type QualityController, UPGRADE } from "./quality-controller.ts";
import { remember } from "./remember.ts";
import type { Survey } from "./survey.ts";

const LOOK_GAP = 250 * MILLISECOND;
/** After a move or a failover, times are first those of catching up. */
const SETTLING = 1.5 * SECOND;
/** A gain must be seen twice, this far apart. Leaders add up to as much again, so as not to act together. */
const PROBATION = 500 * MILLISECOND;
/** Searches that find nothing come ever less often, until something changes. */
const SEARCH_GAP = { least: 500 * MILLISECOND, most: 8 * SECOND };
/** Each move of a node that has lately moved waits twice as long as the one before. */
const REST = { first: 2 * SECOND, longest: 600 * SECOND, forgottenAfter: 60 * SECOND };
/** The plan that a move was made for is tried once, within this span after the move. */
const FOLLOW_UP = { dueAfter: 3 * SECOND, lasts: 10 * SECOND };
/** A search runs between objects, so it must be over in a few milliseconds. */
const BUDGET = 40_000;

/** What a move must gain, as a share of the objective or of a limit. */
const LEAST_GAIN = { quality: 0.002, cost: 0.1, miss: 0.05 };
/** The times of quicker calls say little of a peer's speed, and moving them gains nothing. */
const LEAST_TELLING_MS = 0.5;
/** A trip to a worker costs about as much as a quicker call. */
const LEAST_WORKER_MS = 1;
/** A peer that no node has run on is tried if it would help to be this many times as fast. */
const HOPED_SPEED = 4;
/** With no goal, a thread is relieved sooner. Recorded input would come faster if it could. */
const PRESSURE = { noGoal: 1.15, recorded: 1.3 };
/** While results are late, their delay is mostly backlog, so only this share of the limit is allowed for. */
const LATE_ALLOWANCE = 0.15;

interface Move {
  readonly node: string;
  readonly peer: string | undefined;
  readonly toWorker: boolean | undefined;
}

interface Proposal {
  readonly moves: readonly Move[];
  readonly reason: string;
  /** The behaviors that the moves are for. */
  readonly choice?: Choice;
  /** The node that is to try a peer of unknown speed, which may prove far slower. */
  readonly scout?: string;
}

type Offers = ReadonlyMap<string, ReadonlySet<string>>;

/** Where each node runs now. */
function homesOf(seats: Problem["seats"]): Seat[] {
  return seats.map(([home]) => home as Seat);
}

/** Recorded input is read flat out, so the first sensor is charged with all of its thread that other nodes leave. */
function fillMainThread({ ms, hertz }: Demand, seats: Problem["seats"]): void {
  const machine = seats[0]?.[0]?.machine;
  const isThere = ([home]: readonly Seat[]): boolean => home?.thread === "main" && home.machine === machine;
  const busyMs = seats.reduce(
    (sum, each, node) => sum + (isThere(each) ? (ms[node] as number) * (hertz[node] as number) : 0),
    0,
  );
  if (hertz[0]) ms[0] = (ms[0] as number) + Math.max(0, 1_000 - busyMs) / hertz[0];
}

/**
 * On the leader: moves nodes to other peers and threads, where a plan with those moves beats every plan without.
 *
 * It plans behaviors and seats together, and carries out the seats first. The quality controller then steps up by
 * the same model, once the times in the new places bear the plan out, or else is made to try it once.
 */
export class Mover {
  private readonly run: RunController;
  private readonly survey: Survey;
  private readonly speeds = new PeerSpeeds();
  /** The peers that a node has been sent to, whatever came of it. */
  private readonly tried = new Map<string, true>();
  private readonly rests = new Map<string, { readonly until: Micros; readonly span: Micros }>();
  private lookedAt: Micros = -Infinity;
  private movedAt: Micros;
  private nextSearchAt: Micros = -Infinity;
  private searchGap: Micros = SEARCH_GAP.least;
  private hasSeenGain = false;
  private surveyingSince: Micros = Infinity;
  private peers: readonly string[] = [];
  private news: { readonly what: string; readonly at: Micros } | undefined;
  private choice: Choice | undefined;
  private intended: { readonly choice: Choice; readonly of: MeasuredModel; readonly at: Micros } | undefined;

  constructor(run: RunController, survey: Survey) {
    this.run = run;
    this.survey = survey;
    this.movedAt = run.clock.now();
  }

  onMove(): void {
    this.movedAt = this.run.clock.now();
    this.hasSeenGain = false;
    this.searchSoon();
  }

  review(controller: QualityController): void {
    const { run } = this;
    const { measuredModel } = controller;
    const now = run.clock.now();
    if (now - this.lookedAt < LOOK_GAP || run.isSettling) return;
    this.lookedAt = now;
    run.planning.threads.follow();
    const hasChoice = measuredModel.workflow.nodes.some(({ mayUseWorker }) => mayUseWorker);
    if (!run.peers && !hasChoice) return;
    this.learn(controller);
    this.followUp(controller, now);
    const isContent = !this.isTroubled(controller) && !this.couldBeBetter(controller);
    if (isContent || run.state.get("ending")) {
      this.hasSeenGain = false;
      this.surveyingSince = Infinity;
      return;
    }
    this.surveyingSince = Math.min(this.surveyingSince, now);
    const offers: Offers = (run.mode !== "recorded" && run.peers?.costs.offers()) || new Map();
    this.notePeers([...offers.keys()], now);
    if (this.choice !== measuredModel.choice) this.searchSoon();
    this.choice = measuredModel.choice;
    if (now - this.movedAt < SETTLING || now < this.nextSearchAt) return;

    const proposal = this.propose(controller, offers, now);
    if (proposal && this.hasSeenGain) {
      this.carryOut(proposal, now);
      this.intended = proposal.choice && { choice: proposal.choice, of: measuredModel, at: now };
    } else if (proposal) {
      this.hasSeenGain = true;
      if (proposal.scout) controller.lighten(proposal.scout, "while it tries another peer", now);
      const salt = hashText(`${run.self} ${run.version.workflow.name} ${now}`);
      this.nextSearchAt = now + PROBATION + (salt % PROBATION);
    } else {
      this.hasSeenGain = false;
      this.nextSearchAt = now + this.searchGap;
      this.searchGap = Math.min(SEARCH_GAP.most, 2 * this.searchGap);
    }
  }

  private get pressure(): number {
    if (this.run.mode === "recorded") return PRESSURE.recorded;
    return this.run.planning.holdsGoal ? 1 : PRESSURE.noGoal;
  }

  private isTroubled({ isLate, present }: QualityController): boolean {
    return this.run.mode === "recorded" || isLate || present.utilization * this.pressure > MOST_UTILIZATION;
  }

  private couldBeBetter({ measuredModel }: QualityController): boolean {
    return PLACED.has(measuredModel.aim.measure) || !measuredModel.isIdeal(measuredModel.choice);
  }

  /** A cheap behavior's overheads make a better one look worse than it is, so a move's plan gets one try. */
  private followUp(controller: QualityController, now: Micros): void {
    const { intended } = this;
    if (!intended || now - this.movedAt < FOLLOW_UP.dueAfter || controller.isLate) return;
    this.intended = undefined;
    const isCurrent = intended.of === controller.measuredModel && now - intended.at < FOLLOW_UP.lasts;
    if (isCurrent) controller.attempt(intended.choice, "which is what the nodes moved for", now);
  }

  private searchSoon(): void {
    this.searchGap = SEARCH_GAP.least;
    if (!this.hasSeenGain) this.nextSearchAt = Math.min(this.nextSearchAt, this.lookedAt + SEARCH_GAP.least);
  }

  private learn({ measuredModel }: QualityController): void {
    for (const [node, { costs }] of measuredModel.watched.entries()) {
      const name = measuredModel.workflow.nodes[node]?.name as string;
      const facts = this.survey.factsOf(name);
      if (facts?.inputBytes !== undefined) measuredModel.noteInput(node, facts.inputBytes);
      const { trustedSlowdown, measuredMs = 0 } = costs;
      // An operator that works apart may be waiting, so its time says nothing of the machine's speed.
      if (facts && facts.thread !== "apart" && trustedSlowdown && measuredMs >= LEAST_TELLING_MS)
        this.speeds.note(name, this.survey.peerOf(name), trustedSlowdown);
    }
  }

  private notePeers(peers: readonly string[], now: Micros): void {
    const hasJoined = peers.some((peer) => !this.peers.includes(peer));
    if (!hasJoined && peers.length === this.peers.length) return;
    // The first answers come from peers that were there all along.
    const isFirst = now - this.surveyingSince < SETTLING;
    if (!isFirst) this.news = { what: hasJoined ? "a peer has joined" : "a peer has gone", at: now };
    this.peers = peers;
    this.rests.clear();
    if (!hasJoined) this.intended = undefined;
    this.searchSoon();
  }

  private propose(controller: QualityController, offers: Offers, now: Micros): Proposal | undefined {
    const isNews = this.news && now - this.news.at < REST.forgottenAfter / 4;
    const cause = isNews ? ` now that ${this.news?.what}` : " by the measured costs";
    const problem = this.problemOf(controller, offers, now);
    const isUntried = (peer: string): boolean => !this.speeds.knows(peer) && !this.tried.has(peer);
    if (problem.seats.every(({ length }) => length === 1)) return undefined;
    const staying = arrange(
      { ...problem, seats: problem.seats.map((seats) => seats.slice(0, 1)) },
      BUDGET / 2,
    );
    const best = arrange(problem, BUDGET);
    const gain = this.gainOf(controller, problem, staying, best);
    if (gain)
      return { moves: this.movesOf(problem, best), choice: best.choice, reason: `which ${gain}${cause}` };

    const { machines } = problem.site;
    const isOnOffer = (machine: number): boolean =>
      problem.seats.some((seats) => seats.some((seat) => seat.machine === machine && seat.moveCost > 0));
    const untried = machines.findIndex(({ name }, machine) => isUntried(name) && isOnOffer(machine));
    if (untried < 0) return undefined;
    const hoping = (seat: Seat, { machine }: Seat): Seat =>
      seat.machine === untried && machine !== untried ? { ...seat, slowness: 1 / HOPED_SPEED } : seat;
    const seats = problem.seats.map((each) => each.map((seat) => hoping(seat, each[0] as Seat)));
    const hoped = arrange({ ...problem, seats }, BUDGET);
    const trial = this.movesOf(problem, hoped).find(({ peer }) => peer === machines[untried]?.name);
    if (!trial || !this.gainOf(controller, problem, staying, hoped)) return undefined;
    return { moves: [trial], scout: trial.node, reason: "to see whether that one is faster" };
  }

  private problemOf(controller: QualityController, offers: Offers, now: Micros): Problem {
    const { survey, run, pressure } = this;
    const { measuredModel, present, isLate } = controller;
    const { model, aim, margin, delayLimitMs, choice: start, watched } = measuredModel;
    const names = model.nodes.map(({ source }) => source.name);
    const peers = [...new Set([...names.map((name) => survey.peerOf(name)), ...offers.keys()])];
    const site = survey.siteOf(peers);
    const facts = names.map((name) => survey.factsOf(name));
    const isTied = new Set(
      model.nodes.flatMap(({ inputs }, node) => (facts[node]?.isInputPlain === false ? inputs : [])),
    );
    const moveCost = PLACED.has(aim.measure) ? LEAST_GAIN.cost : LEAST_GAIN.quality;
    const seats = names.map((name, node): Seat[] => {
      const home = survey.seatOf(name, peers);
      const { mayMove, mayChangeThread } = facts[node] ?? {};
      const isResting = now < (this.rests.get(name)?.until ?? now);
      if (isResting || isTied.has(node) || watched[node]?.costs.measuredMs === undefined) return [home];
      const isHeavy = (watched[node]?.costs.measuredMs ?? 0) >= LEAST_WORKER_MS;
      const others = peers.flatMap((peer, machine) => {
        const isOffered = mayMove && offers.get(peer)?.has(name) && name !== run.planning.leadingNode;
        if (machine !== home.machine && !isOffered) return [];
        const slowness = machine === home.machine ? 1 : this.speeds.ratioOf(name, survey.peerOf(name), peer);
        const hasCores = (site.machines[machine]?.cores ?? 1) > 1;
        const threads: Seat["thread"][] = mayChangeThread && isHeavy ? ["main", "worker"] : [home.thread];
        return threads
          .filter(
            (thread) =>
              (thread !== "worker" || hasCores) && (machine !== home.machine || thread !== home.thread),
          )
          .map((thread) => ({ ...home, machine, thread, slowness, moveCost }));
      });
      return [home, ...others];
    });
    const measured = measuredModel.demands();
    const demandOf: Problem["demandOf"] = (choice) => {
      const demand = measured(choice);
      if (run.mode === "recorded") fillMainThread(demand, seats);
      return pressure === 1 ? demand : { ...demand, hertz: demand.hertz.map((hertz) => hertz * pressure) };
    };
    const problem = { model, aim, site, seats, start, demandOf, room: UPGRADE.room };
    // This model counts the waits for other workflows, which the margin holds too.
    const { workMs } = new Judge(problem).schedule.run(demandOf(start), homesOf(seats));
    const beyondMs = Math.max(0, delayOf(present, margin, "slow") - present.sensingMs - workMs);
    return { ...problem, allowanceMs: isLate ? Math.min(beyondMs, LATE_ALLOWANCE * delayLimitMs) : beyondMs };
  }

  /** What the moves gain over staying, in words, or nothing if that is too little. */
  private gainOf(
    controller: QualityController,
    problem: Problem,
    staying: Arrangement,
    { score, seats: chosen }: Arrangement,
  ): string | undefined {
    if (chosen.every(({ moveCost }) => moveCost === 0)) return undefined;
    const isTroubled = this.isTroubled(controller);
    if (isTroubled && score.miss < staying.score.miss - LEAST_GAIN.miss) {
      if (this.run.mode === "recorded") return "lets more be done at once";
      return controller.isLate ? "brings results sooner" : "relieves a thread that is nearly full";
    }
    const { aim, start, seats, demandOf } = problem;
    const running = new Judge(problem).judge(start, demandOf(start), homesOf(seats));
    // Results that are on time count for more than a model that says otherwise.
    const toBeat = isTroubled ? staying.score.cost : Math.min(staying.score.cost, running.score.cost);
    if (score.miss > 0 || !isBelow(score.cost, toBeat)) return undefined;
    return `allows ${aim.maximize ? "more" : "less"} ${aim.measure}`;
  }

  /** The heaviest node's first. */
  private movesOf({ model, site, seats }: Problem, { seats: chosen, demand }: Arrangement): Move[] {
    const moved = chosen.flatMap(({ moveCost }, node) => (moveCost > 0 ? node : []));
    return moved
      .sort((a, b) => (demand.ms[b] as number) - (demand.ms[a] as number))
      .map((node) => {
        const [home, seat] = [seats[node]?.[0], chosen[node]] as [Seat, Seat];
        return {
          node: model.nodes[node]?.source.name as string,
          peer: seat.machine === home.machine ? undefined : site.machines[seat.machine]?.name,
          toWorker: seat.thread === home.thread ? undefined : seat.thread === "worker",
        };
      });
  }

  private carryOut({ moves, reason }: Proposal, now: Micros): void {
    const { run } = this;
    for (const { node, peer, toWorker } of moves) {
      const earlier = this.rests.get(node);
      const isRecent = earlier && now - earlier.until < Math.max(REST.forgottenAfter, 2 * earlier.span);
      const span = isRecent ? Math.min(REST.longest, 2 * earlier.span) : REST.first;
      this.rests.set(node, { until: now + span, span });
      const thread = toWorker ? "a thread of its own" : "the main thread";
      const message = `It moves to ${peer === undefined ? thread : "another peer"}, ${reason}.`;
      run.options.report({ type: "note", node, message });
      if (toWorker !== undefined) run.state.decide("onWorker", toWorker, 0, node);
      if (peer === undefined) continue;
      remember(this.tried, peer, true);
      run.peers?.costs.move(node, peer);
    }
    run.planning.threads.follow();
    this.onMove();
  }
}
