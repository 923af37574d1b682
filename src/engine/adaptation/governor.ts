import { formatDuration, MILLISECOND, type Micros } from "../../core/time.ts";
import { isBelow } from "../../planner/aim.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { Delays } from "./delays.ts";
import { type Choice, delayOf, type Forecast, type Seat } from "./forecast.ts";
import { type Behaviors, MEASURED, Outlook, type Standard, type Watched } from "./outlook.ts";
import { Patience } from "./patience.ts";
import type { Scored } from "./search.ts";

const REVIEW_GAP = 100 * MILLISECOND;
const SEARCH_GAP = 250 * MILLISECOND;
/** A search that found no way out is not repeated for every late result. */
const RETREAT_GAP = 50 * MILLISECOND;
/** A better plan must look safe for this long. */
const PROBATION = 750 * MILLISECOND;
const SATURATED = { utilization: 0.92, for: 150 * MILLISECOND };

/** Work that has grown by this factor is the cause of late results, even if it leaves usual ones on time. */
const RISE = 1.5;
const CLEARING = 0.98;

const AS_STATED: Standard = { room: 1, utilization: SATURATED.utilization, doubt: 0 };
/** A saturated thread hides some of its input, and has a backlog to clear. */
const RETREAT: Standard = { room: 0.85, utilization: 0.7, doubt: 0 };
const ADVANCE: Standard = { room: 0.95, utilization: 0.85, doubt: 0 };
/** Smaller gains, as shares of a limit or of the objective, are not worth a switch, but to the best plan of all. */
const LEAST_GAIN = { miss: 0.05, cost: 0.15, quality: 0.01 };

export interface GovernorHost {
  seatOf(node: number): Seat;
  /** How many objects have come for the node's operator, or for a sensor, from it. Absent if not known. */
  countOf(node: number): number | undefined;
  switchTo(behaviors: Behaviors, reason: string): void;
}

function milliseconds(ms: number): string {
  return formatDuration(ms * MILLISECOND);
}

function isSame(a: Choice, b: Choice): boolean {
  return a.every((option, node) => option === b[node]);
}

/** Decides when to change plan: down at once, and up with care. It has no timer, and is told the time. */
export class Governor {
  outlook: Outlook;
  /** Since when results have been late, with more input than any plan can keep up with. */
  corneredSince: Micros | undefined;
  private readonly host: GovernorHost;
  private readonly delays = new Delays();
  private readonly patience = new Patience();
  private ends: ReadonlySet<number> = new Set();
  private present: Forecast;
  private reviewedAt: Micros = -Infinity;
  private searchedAt: Micros = -Infinity;
  private saturatedSince: Micros | undefined;
  private corneredAtMs = 0;
  private betterSince: Micros | undefined;

  constructor(workflow: Workflow, behaviors: Behaviors, host: GovernorHost, now: Micros) {
    this.host = host;
    this.outlook = new Outlook(workflow, (node) => host.seatOf(node));
    this.present = this.begin(behaviors, now);
  }

  get behaviors(): Behaviors {
    return this.outlook.behaviorsOf(this.outlook.choice);
  }

  /** How long an object may wait in queues and still be on time. */
  get slackMs(): number {
    return this.delays.limitMs - this.present.sensingMs - this.present.workMs;
  }

  /** Takes on an edit or an order, and keeps what it has learnt. `planned` is the plan by the rules alone. */
  revise(workflow: Workflow, planned: Behaviors, now: Micros): void {
    const { outlook: earlier, behaviors } = this;
    const termsOf = ({ goal, nodes }: Workflow): string =>
      JSON.stringify([
        goal,
        nodes.map((node) => [node.name, node.pin, node.behaviors.map(({ name }) => name)]),
      ]);
    this.outlook = new Outlook(workflow, (node) => this.host.seatOf(node), earlier);
    this.outlook.margin = earlier.margin;
    const isInformed = this.outlook.watched.some(({ costs }) => costs.measuredMs !== undefined);
    this.present = this.begin(isInformed ? { ...planned, ...behaviors } : planned, now);
    if (!isInformed || termsOf(workflow) === termsOf(earlier.workflow)) return;
    this.adopt(this.outlook.best(ADVANCE).choice, now);
  }

  /** Follows a plan that was chosen elsewhere. */
  follow(behaviors: Behaviors, now: Micros): void {
    const choice = this.outlook.choiceOf(behaviors);
    if (!isSame(choice, this.outlook.choice)) this.adopt(choice, now);
  }

  /** The node now runs on another machine. */
  move(node: number, now: Micros): void {
    this.outlook.watched[node]?.costs.move();
    this.outlook.watched[node]?.rate.restart(this.outlook.watched[node].rate.hertz);
    this.delays.restart(now);
    this.patience.restart(now);
  }

  /** Notes one call. `rank` is the place of its behavior. Says whether a review is due. */
  observe(node: number, rank: number, busy: Micros, delay: Micros, now: Micros): boolean {
    const { costs, setting, inputSince } = this.outlook.watched[node] as Watched;
    if (rank === setting?.rank && now - delay >= inputSince) costs.add(busy / MILLISECOND, now);
    if (this.ends.has(node)) {
      const { sensingMs, workMs } = this.present;
      this.delays.add(node, sensingMs + delay / MILLISECOND, sensingMs + workMs, now);
      if (this.delays.lateRun >= 2 && now - this.searchedAt >= RETREAT_GAP) return true;
    }
    return now - this.reviewedAt >= REVIEW_GAP;
  }

  /** A sensor has missed objects, because the process was too busy to take them. */
  noteLoss(): void {
    if (this.delays.limitMs < Infinity) this.delays.addLoss();
  }

  review(now: Micros): void {
    const { outlook, delays } = this;
    this.reviewedAt = now;
    for (const [node, { rate }] of outlook.watched.entries()) {
      const count = this.host.countOf(node);
      if (count !== undefined) rate.read(count, now);
    }
    this.present = outlook.forecast(outlook.choice);
    const measured = outlook.present("measuredMs");
    // Lateness that the operators' own times explain is no part of the margin.
    const hasRisen = measured.workMs > RISE * outlook.margin.workMs;
    const isExplained =
      delayOf(measured, outlook.margin, hasRisen ? "slow" : "usual") > ADVANCE.room * delays.limitMs;
    outlook.margin = delays.marginAt(now, isExplained ? delays.lateRun : 0);
    this.patience.note(measured.workMs, delayOf(measured, outlook.margin, "slow"), delays.count);
    this.saturatedSince =
      measured.utilization > SATURATED.utilization ? (this.saturatedSince ?? now) : undefined;
    if (delays.lateRun === 0) [this.corneredSince, this.corneredAtMs] = [undefined, 0];
    const trouble = this.troubleAt(isExplained, now);
    if (trouble) this.retreat(trouble, now);
    else if (now - this.searchedAt >= SEARCH_GAP) this.advance(measured, now);
  }

  private begin(behaviors: Behaviors, now: Micros): Forecast {
    const { outlook } = this;
    this.ends = new Set(outlook.model.ends);
    this.delays.limitMs = outlook.delayLimitMs;
    outlook.run(outlook.choiceOf(behaviors), now);
    return outlook.forecast(outlook.choice);
  }

  private troubleAt(isExplained: boolean, now: Micros): string | undefined {
    const { delays } = this;
    const limit = `the goal of ${milliseconds(delays.limitMs)}`;
    if (delays.lateRun >= 2 && isExplained)
      return `results took ${milliseconds(delays.lastMs)}, over ${limit}${this.blame()}`;
    if (now - (this.saturatedSince ?? now) >= SATURATED.for)
      return `the plan before could not keep up with its input${this.blame()}`;
    return this.isUnreliable(now) || delays.staysLate ? `too many results missed ${limit}` : undefined;
  }

  private isUnreliable(now: Micros): boolean {
    return this.delays.oftenLate || (this.patience.isOnTrial(now) && this.delays.lateTwice);
  }

  private blame(): string {
    const times = this.outlook.watched.map(({ costs }) => costs.measuredMs ?? 0);
    const longest = times.reduce((a, b) => Math.max(a, b));
    return ` (${this.outlook.workflow.nodes[times.indexOf(longest)]?.name} took ${milliseconds(longest)} a call)`;
  }

  private retreat(trouble: string, now: Micros): void {
    const { outlook, present, delays } = this;
    if (now - this.searchedAt < (this.corneredAtMs === 0 ? RETREAT_GAP : SEARCH_GAP)) return;
    this.searchedAt = now;
    this.betterSince = undefined;
    // The plan that runs has failed, even if the forecast finds nothing wrong with it.
    const used = delayOf(present, outlook.margin, "slow") / delays.limitMs;
    const standard = {
      ...RETREAT,
      room: RETREAT.room * ((this.isUnreliable(now) || delays.staysLate) && used > 0 ? Math.min(1, used) : 1),
    };
    const best = outlook.best(standard);
    const gain = outlook.scoreOf(present, standard).miss - best.score.miss;
    if (gain > 0 && (best.score.miss === 0 || gain >= LEAST_GAIN.miss)) {
      this.patience.retreated(now, this.isUnreliable(now));
      this.switchTo(best.choice, `because ${trouble}`, now);
    } else if (delays.lateRun > 0) this.noteCornered(now);
    else delays.restart(now);
  }

  /** The backlog from a stall or a failover clears by itself, and is no reason to shed. */
  private noteCornered(now: Micros): void {
    const { lastMs } = this.delays;
    const isClearing = this.saturatedSince === undefined || lastMs < CLEARING * this.corneredAtMs;
    this.corneredSince = isClearing ? undefined : (this.corneredSince ?? now);
    this.corneredAtMs = lastMs;
  }

  private advance(measured: Forecast, now: Micros): void {
    const { outlook, patience, delays } = this;
    this.searchedAt = now;
    const isSettled = delays.lateRun === 0 && patience.hasWaited(now, delays.count);
    const isDone = outlook.isIdeal(outlook.choice) && outlook.scoreOf(this.present, AS_STATED).miss === 0;
    const caution = patience.caution(now);
    const standard = {
      room: ADVANCE.room * caution,
      utilization: ADVANCE.utilization * caution,
      doubt: patience.doubt,
    };
    const best = isSettled && !isDone ? outlook.best(standard) : undefined;
    const benefit = best && this.benefitOf(best);
    this.betterSince = benefit ? (this.betterSince ?? now) : undefined;
    if (best && now - (this.betterSince ?? now) >= PROBATION) {
      patience.advanced(now);
      this.switchTo(best.choice, `because the measured costs ${benefit}`, now);
    } else if (
      best &&
      !benefit &&
      patience.wantsRetry(now, measured.workMs, outlook.present("calmMs").workMs)
    ) {
      this.retry(now);
    }
  }

  /** A cheap plan may show no sign that what slowed a better one has passed, so that one is tried now and then. */
  private retry(now: Micros): void {
    const { outlook, patience } = this;
    const hoped = outlook.best({ ...ADVANCE, doubt: 1 });
    const isWorthIt = patience.isWorthRetrying(
      outlook.forecast(hoped.choice, 1).workMs,
      outlook.forecast(hoped.choice).workMs,
    );
    if (!isWorthIt || !this.benefitOf(hoped)) return;
    patience.retried(now);
    this.switchTo(hoped.choice, "to see whether what slowed it has passed", now);
  }

  private benefitOf({ choice, score }: Scored): string | undefined {
    const { outlook } = this;
    const { miss, cost } = outlook.scoreOf(this.present, AS_STATED);
    const stated = outlook.scoreOf(outlook.forecast(choice), AS_STATED);
    if (isSame(choice, outlook.choice)) return undefined;
    // Only the results themselves show that the delay is missed, and `retreat` answers them.
    const isLateOnPaper = delayOf(this.present, outlook.margin, "slow") > outlook.delayLimitMs;
    if (!isLateOnPaper && stated.miss < miss - LEAST_GAIN.miss) return "bring it closer to the goal";
    const { measure, maximize } = outlook.aim;
    const share = MEASURED.has(measure) ? LEAST_GAIN.cost : outlook.isIdeal(choice) ? 0 : LEAST_GAIN.quality;
    const least = share * Math.abs(cost);
    if (isBelow(miss, score.miss) || !isBelow(score.cost, cost - least)) return undefined;
    return `allow ${maximize ? "more" : "less"} ${measure}`;
  }

  private switchTo(choice: Choice, reason: string, now: Micros): void {
    this.adopt(choice, now);
    this.host.switchTo(this.behaviors, reason);
  }

  private adopt(choice: Choice, now: Micros): void {
    this.outlook.run(choice, now);
    this.present = this.outlook.forecast(choice);
    this.delays.restart(now);
    this.patience.restart(now);
    this.saturatedSince = this.betterSince = this.corneredSince = undefined;
    this.corneredAtMs = 0;
  }
}
