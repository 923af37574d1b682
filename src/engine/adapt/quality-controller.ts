import { formatDuration, MILLISECOND, type Micros } from "../../core/time.ts";
import { isBelow } from "../../planner/aim.ts";
import type { Choice } from "../../planner/placement/demand.ts";
import { PLACED } from "../../planner/placement/judge.ts";
import { MOST_UTILIZATION } from "../../planner/placement/site.ts";
import type { Workflow } from "../../workflow/graph.ts";
import type { Behaviors } from "../run/version.ts";
import { Delays } from "./delays.ts";
import { delayOf, type Forecast, type Layout } from "./forecast.ts";
import { MeasuredModel, type Standard, type Watched } from "./measured-model.ts";
import type { Scored } from "./search.ts";
import { UpgradeBackoff } from "./upgrade-backoff.ts";

const REVIEW_GAP = 100 * MILLISECOND;
const SEARCH_GAP = 250 * MILLISECOND;
/** A search that found no way out is not repeated for every late result. */
const DOWNGRADE_GAP = 50 * MILLISECOND;
/** A better plan must look safe for this long. */
const PROBATION = 750 * MILLISECOND;
const SATURATED = { utilization: 0.92, for: 150 * MILLISECOND };

/** Work that has grown by this factor is the cause of late results, even if it leaves usual ones on time. */
const RISE = 1.5;
const CLEARING = 0.98;

const AS_STATED: Standard = { room: 1, utilization: SATURATED.utilization, doubt: 0 };
/** A saturated thread hides some of its input, and has a backlog to clear. */
const DOWNGRADE: Standard = { room: 0.85, utilization: 0.7, doubt: 0 };
export const UPGRADE: Standard = { room: 0.95, utilization: MOST_UTILIZATION, doubt: 0 };
/** Smaller gains, as shares of a limit or of the objective, are not worth a switch, but to the best plan of all. */
const LEAST_GAIN = { miss: 0.05, cost: 0.15, quality: 0.01 };

export interface QualityHost {
  layout(): Layout;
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
export class QualityController {
  measuredModel: MeasuredModel;
  /** Since when results have been late, with more input than any plan can keep up with. */
  overloadedSince: Micros | undefined;
  /** Of the plan that runs. */
  present: Forecast;
  private readonly host: QualityHost;
  private readonly delays = new Delays();
  private backoff = new UpgradeBackoff();
  private ends: ReadonlySet<number> = new Set();
  private reviewedAt: Micros = -Infinity;
  private searchedAt: Micros = -Infinity;
  private saturatedSince: Micros | undefined;
  private overloadedAtMs = 0;
  private betterSince: Micros | undefined;

  constructor(workflow: Workflow, behaviors: Behaviors, host: QualityHost, now: Micros) {
    this.host = host;
    this.measuredModel = new MeasuredModel(workflow, host.layout());
    this.present = this.begin(behaviors, now);
  }

  get behaviors(): Behaviors {
    return this.measuredModel.behaviorsOf(this.measuredModel.choice);
  }

  get isLate(): boolean {
    return this.delays.lateRun >= 2 || this.delays.oftenLate;
  }

  /** How long an object may wait in queues and still be on time. */
  get slackMs(): number {
    return this.delays.limitMs - this.present.sensingMs - this.present.workMs;
  }

  /** Takes on an edit or an order, and keeps what it has learnt. `planned` is the plan by the rules alone. */
  revise(workflow: Workflow, planned: Behaviors, now: Micros): void {
    const { measuredModel: earlier, behaviors } = this;
    const termsOf = ({ goal, nodes }: Workflow): string =>
      JSON.stringify([
        goal,
        nodes.map((node) => [node.name, node.pin, node.behaviors.map(({ name }) => name)]),
      ]);
    this.measuredModel = new MeasuredModel(workflow, this.host.layout(), earlier);
    this.measuredModel.margin = earlier.margin;
    const isInformed = this.measuredModel.watched.some(({ costs }) => costs.measuredMs !== undefined);
    this.present = this.begin(isInformed ? { ...planned, ...behaviors } : planned, now);
    if (!isInformed || termsOf(workflow) === termsOf(earlier.workflow)) return;
    this.adopt(this.measuredModel.best(UPGRADE).choice, now);
  }

  /** Follows a plan that was chosen elsewhere. */
  follow(behaviors: Behaviors, now: Micros): void {
    const choice = this.measuredModel.choiceOf(behaviors);
    if (!isSame(choice, this.measuredModel.choice)) this.adopt(choice, now);
  }

  /** The node now runs on another machine or thread. */
  move(node: number, now: Micros): void {
    this.measuredModel.watched[node]?.costs.move();
    this.measuredModel.watched[node]?.rate.restart(this.measuredModel.watched[node].rate.hertz);
    this.delays.startAfresh(now);
    // The steps up that failed were tried on other machines.
    this.backoff = new UpgradeBackoff();
    this.backoff.restart(now);
  }

  /** Gives a node its last behavior, from which it steps up again as usual. */
  lighten(name: string, reason: string, now: Micros): void {
    const { choice, model } = this.measuredModel;
    const node = model.nodes.findIndex(({ source }) => source.name === name);
    const last = (model.domains[node]?.length ?? 0) - 1;
    if (last > 0 && choice[node] !== last) this.switchTo(choice.with(node, last), reason, now);
  }

  /** Steps up to a plan that the forecast doubts, and lets the results decide. */
  attempt(choice: Choice, reason: string, now: Micros): void {
    const { measuredModel } = this;
    const costOf = (each: Choice): number =>
      measuredModel.scoreOf(measuredModel.forecast(each), AS_STATED).cost;
    if (!isBelow(costOf(choice), costOf(measuredModel.choice))) return;
    this.backoff.retried(now);
    this.switchTo(choice, reason, now);
  }

  /** Notes one call. `rank` is the place of its behavior. Says whether a review is due. */
  observe(node: number, rank: number, busy: Micros, delay: Micros, now: Micros): boolean {
    const { costs, setting, inputSince } = this.measuredModel.watched[node] as Watched;
    if (rank === setting?.rank && now - delay >= inputSince) costs.add(busy / MILLISECOND, now);
    if (this.ends.has(node)) {
      const { sensingMs, workMs } = this.present;
      this.delays.add(node, sensingMs + delay / MILLISECOND, sensingMs + workMs, now);
      if (this.delays.lateRun >= 2 && now - this.searchedAt >= DOWNGRADE_GAP) return true;
    }
    return now - this.reviewedAt >= REVIEW_GAP;
  }

  /** A sensor has missed objects, because the process was too busy to take them. */
  noteLoss(): void {
    if (this.delays.limitMs < Infinity) this.delays.addLoss();
  }

  review(now: Micros): void {
    const { measuredModel, delays } = this;
    this.reviewedAt = now;
    measuredModel.layout = this.host.layout();
    for (const [node, { rate }] of measuredModel.watched.entries()) {
      const count = this.host.countOf(node);
      if (count !== undefined) rate.read(count, now);
    }
    this.present = measuredModel.forecast(measuredModel.choice);
    const measured = measuredModel.present("measuredMs");
    // Lateness that the operators' own times explain is no part of the margin.
    const hasRisen = measured.workMs > RISE * measuredModel.margin.workMs;
    const isExplained =
      delayOf(measured, measuredModel.margin, hasRisen ? "slow" : "usual") > UPGRADE.room * delays.limitMs;
    measuredModel.margin = delays.marginAt(now, isExplained ? delays.lateRun : 0);
    this.backoff.note(measured.workMs, delayOf(measured, measuredModel.margin, "slow"), delays.count);
    this.saturatedSince =
      measured.utilization > SATURATED.utilization ? (this.saturatedSince ?? now) : undefined;
    if (delays.lateRun === 0) [this.overloadedSince, this.overloadedAtMs] = [undefined, 0];
    const trouble = this.troubleAt(isExplained, now);
    if (trouble) this.downgrade(trouble, now);
    else if (now - this.searchedAt >= SEARCH_GAP) this.upgrade(measured, now);
  }

  private begin(behaviors: Behaviors, now: Micros): Forecast {
    const { measuredModel } = this;
    this.ends = new Set(measuredModel.model.ends);
    this.delays.limitMs = measuredModel.delayLimitMs;
    measuredModel.run(measuredModel.choiceOf(behaviors), now);
    return measuredModel.forecast(measuredModel.choice);
  }

  private troubleAt(isExplained: boolean, now: Micros): string | undefined {
    const { delays } = this;
    const limit = `the goal of ${milliseconds(delays.limitMs)}`;
    if (delays.lateRun >= 2 && isExplained)
      return `results took ${milliseconds(delays.lastMs)}, over ${limit}${this.blame()}`;
    if (now - (this.saturatedSince ?? now) >= SATURATED.for) {
      const isShared = this.measuredModel.layout.site.machines.some(({ room }) => room.share < 1);
      const fault = isShared ? "took more than its share of a peer" : "could not keep up with its input";
      return `the plan before ${fault}${this.blame()}`;
    }
    return this.isUnreliable(now) || delays.staysLate ? `too many results missed ${limit}` : undefined;
  }

  private isUnreliable(now: Micros): boolean {
    return this.delays.oftenLate || (this.backoff.isOnTrial(now) && this.delays.lateTwice);
  }

  private blame(): string {
    const times = this.measuredModel.watched.map(({ costs }) => costs.measuredMs ?? 0);
    const longest = times.reduce((a, b) => Math.max(a, b));
    return ` (${this.measuredModel.workflow.nodes[times.indexOf(longest)]?.name} took ${milliseconds(longest)} a call)`;
  }

  private downgrade(trouble: string, now: Micros): void {
    const { measuredModel, present, delays } = this;
    if (now - this.searchedAt < (this.overloadedAtMs === 0 ? DOWNGRADE_GAP : SEARCH_GAP)) return;
    this.searchedAt = now;
    this.betterSince = undefined;
    // The plan that runs has failed, even if the forecast finds nothing wrong with it.
    const used = delayOf(present, measuredModel.margin, "slow") / delays.limitMs;
    const standard = {
      ...DOWNGRADE,
      room:
        DOWNGRADE.room * ((this.isUnreliable(now) || delays.staysLate) && used > 0 ? Math.min(1, used) : 1),
    };
    const best = measuredModel.best(standard);
    const gain = measuredModel.scoreOf(present, standard).miss - best.score.miss;
    if (gain > 0 && (best.score.miss === 0 || gain >= LEAST_GAIN.miss)) {
      this.backoff.downgraded(now, this.isUnreliable(now));
      this.switchTo(best.choice, `because ${trouble}`, now);
    } else if (delays.lateRun > 0) this.noteOverload(now);
    else delays.restart(now);
  }

  /** The backlog from a stall or a failover clears by itself, and is no reason to shed. */
  private noteOverload(now: Micros): void {
    const { lastMs } = this.delays;
    const isClearing = this.saturatedSince === undefined || lastMs < CLEARING * this.overloadedAtMs;
    this.overloadedSince = isClearing ? undefined : (this.overloadedSince ?? now);
    this.overloadedAtMs = lastMs;
  }

  private upgrade(measured: Forecast, now: Micros): void {
    const { measuredModel, backoff, delays } = this;
    this.searchedAt = now;
    const isSettled = delays.lateRun === 0 && backoff.hasWaited(now, delays.count);
    const isDone =
      measuredModel.isIdeal(measuredModel.choice) &&
      measuredModel.scoreOf(this.present, AS_STATED).miss === 0;
    const caution = backoff.caution(now);
    const standard = {
      room: UPGRADE.room * caution,
      utilization: UPGRADE.utilization * caution,
      doubt: backoff.doubt,
    };
    const best = isSettled && !isDone ? measuredModel.best(standard) : undefined;
    const benefit = best && this.benefitOf(best);
    this.betterSince = benefit ? (this.betterSince ?? now) : undefined;
    if (best && now - (this.betterSince ?? now) >= PROBATION) {
      backoff.upgraded(now);
      this.switchTo(best.choice, `because the measured costs ${benefit}`, now);
    } else if (
      best &&
      !benefit &&
      backoff.wantsRetry(now, measured.workMs, measuredModel.present("calmMs").workMs)
    ) {
      this.retry(now);
    }
  }

  /** A cheap plan may show no sign that what slowed a better one has passed, so that one is tried now and then. */
  private retry(now: Micros): void {
    const { measuredModel, backoff } = this;
    const hoped = measuredModel.best({ ...UPGRADE, doubt: 1 });
    const isWorthIt = backoff.isWorthRetrying(
      measuredModel.forecast(hoped.choice, 1).workMs,
      measuredModel.forecast(hoped.choice).workMs,
    );
    if (!isWorthIt || !this.benefitOf(hoped)) return;
    backoff.retried(now);
    this.switchTo(hoped.choice, "to see whether what slowed it has passed", now);
  }

  private benefitOf({ choice, score }: Scored): string | undefined {
    const { measuredModel } = this;
    const { miss, cost } = measuredModel.scoreOf(this.present, AS_STATED);
    const stated = measuredModel.scoreOf(measuredModel.forecast(choice), AS_STATED);
    if (isSame(choice, measuredModel.choice)) return undefined;
    // Only the results themselves show that the delay is missed, and `downgrade` answers them.
    const isLateOnPaper = delayOf(this.present, measuredModel.margin, "slow") > measuredModel.delayLimitMs;
    if (!isLateOnPaper && stated.miss < miss - LEAST_GAIN.miss) return "bring it closer to the goal";
    const { measure, maximize } = measuredModel.aim;
    const share = PLACED.has(measure)
      ? LEAST_GAIN.cost
      : measuredModel.isIdeal(choice)
        ? 0
        : LEAST_GAIN.quality;
    const least = share * Math.abs(cost);
    if (isBelow(miss, score.miss) || !isBelow(score.cost, cost - least)) return undefined;
    return `allow ${maximize ? "more" : "less"} ${measure}`;
  }

  private switchTo(choice: Choice, reason: string, now: Micros): void {
    this.adopt(choice, now);
    this.host.switchTo(this.behaviors, reason);
  }

  private adopt(choice: Choice, now: Micros): void {
    this.measuredModel.run(choice, now);
    this.present = this.measuredModel.forecast(choice);
    this.delays.restart(now);
    this.backoff.restart(now);
    this.saturatedSince = this.betterSince = this.overloadedSince = undefined;
    this.overloadedAtMs = 0;
  }
}
