import { isBelow, isBetter } from "../aim.ts";
import type { ModelNode } from "../model.ts";
import type { Choice, Demand } from "./demand.ts";
import type { Arrangement, Judge } from "./judge.ts";
import { linkOf, type Machine, MOST_UTILIZATION, type Seat } from "./site.ts";

/** A missed limit outweighs anything that a seat is preferred for. */
const MISS = 100;
/** A move that must gain 1% of the objective weighs as much as 20% of the time that the goal allows. */
const MOVE = 20;
const SEATS_TRIED = 3;
const SEATS_TRIED_TO_MEND = 8;
const MENDS_PER_TRY = 3;
const MOST_ROUNDS = 8;

/** How much of a share that is added lies beyond the limit. */
function excessOf(before: number, share: number): number {
  return Math.min(share, Math.max(0, before + share - MOST_UTILIZATION));
}

/** Finds good seats for a choice of behaviors, with no proof. */
export class Seating {
  /** From 0 to 1: how much a seat is chosen for using little of its machine, and not for being done early. */
  thrift = 0.5;
  private readonly judge: Judge;
  private readonly limit: number;
  private readonly movable: readonly number[];
  /** By node, the machines of the readers that cannot move. */
  private readonly boundFor: readonly number[][];

  /** It gives up once the work reaches `limit`. */
  constructor(judge: Judge, limit: number) {
    const { model, seats } = judge.problem;
    this.judge = judge;
    this.limit = limit;
    this.movable = seats.flatMap((each, node) => (each.length > 1 ? node : []));
    this.boundFor = model.nodes.map(() => []);
    for (const [node, { timedInputs }] of model.nodes.entries()) {
      const [only, other] = seats[node] as Seat[];
      if (only && !other) for (const from of timedInputs) this.boundFor[from]?.push(only.machine);
    }
  }

  /**
   * Tries the seats of `near`, then others for the `changed` node, and then all afresh, until the goal is met. Each
   * further try gives the nodes before a late end more urgency, and mends what it can by single moves.
   */
  fit(choice: Choice, demand: Demand, near: readonly Seat[], tries: number, changed?: number): Arrangement {
    const { judge } = this;
    let best = judge.judge(choice, demand, near);
    if (best.score.miss === 0 || this.movable.length === 0) return best;
    if (changed !== undefined) best = this.reseat(best, changed, SEATS_TRIED);
    const urgencies = demand.ms.map(() => 0);
    for (
      let round = 0;
      round < Math.min(tries, MOST_ROUNDS) && best.score.miss > 0 && judge.work < this.limit;
      round++
    ) {
      const fresh = this.afresh(choice, demand, urgencies);
      if (isBetter(fresh.guide, best.guide)) best = fresh;
      for (const [node, ms] of this.latenessOf(demand).entries())
        urgencies[node] = (urgencies[node] as number) + ms;
    }
    return tries > 1 ? this.mend(best, tries * MENDS_PER_TRY) : best;
  }

  /** Seats each node in its turn, where that looks best at the time. */
  afresh(choice: Choice, demand: Demand, urgencies: readonly number[] = []): Arrangement {
    const { judge, thrift } = this;
    const { schedule, problem } = judge;
    const { site } = problem;
    const { machines } = site;
    const bytesPerMs = (node: number): number =>
      ((demand.outBytes[node] as number) * (demand.outHertz[node] as number)) / 1_000;
    const tails = judge.tailsOf(demand);
    const dueMs = judge.dueMs - demand.sensingMs;
    const scaleMs = Math.max(1, dueMs < Infinity ? dueMs : demand.outcome.delay);
    const shareOf = (node: number, { machine, slowness }: Seat): number =>
      ((demand.ms[node] as number) * slowness * (demand.hertz[node] as number)) /
      (1_000 * (machines[machine] as Machine).room.share);
    // What cannot move has its share from the start, though its turn may come last.
    const shares = machines.map(() => 0);
    const take = (node: number, seat: Seat): void => {
      if (seat.thread === "main")
        shares[seat.machine] = (shares[seat.machine] as number) + shareOf(node, seat);
    };
    const seats = problem.seats.map((each, node) => {
      if (each.length === 1) take(node, each[0] as Seat);
      return each[0] as Seat;
    });
    schedule.begin(demand);
    for (const node of schedule.order) {
      const options = problem.seats[node] as Seat[];
      if (options.length > 1) {
        const inputs = (problem.model.nodes[node] as ModelNode).timedInputs;
        let least = Infinity;
        for (const seat of options) {
          const { machine } = seat;
          const share = shareOf(node, seat);
          let used = share;
          let miss = excessOf(
            seat.thread === "main" ? (shares[machine] as number) : schedule.shareOf(machine, seat.thread),
            share,
          );
          for (const from of inputs) {
            const sender = (seats[from] as Seat).machine;
            if (sender === machine) continue;
            const sending = linkOf(site, sender, machine).msPerByte * bytesPerMs(from);
            used += sending;
            miss += excessOf(schedule.sendingShareOf(sender), sending);
          }
          let badness = MISS * miss + thrift * used + MOVE * seat.moveCost;
          if (badness >= least) continue;
          let onwardMs = 0;
          for (const to of this.boundFor[node] as number[]) {
            const { ms, msPerByte } = linkOf(site, machine, to);
            if (to !== machine)
              onwardMs = Math.max(onwardMs, ms + msPerByte * (demand.outBytes[node] as number));
          }
          const doneMs = schedule.peek(node, seat) + onwardMs;
          const lateMs = Math.max(0, doneMs + (tails[node] as number) + (urgencies[node] ?? 0) - dueMs);
          badness += (MISS * lateMs + (1 - thrift) * doneMs) / scaleMs;
          if (badness >= least) continue;
          least = badness;
          seats[node] = seat;
        }
        take(node, seats[node] as Seat);
      }
      judge.work += options.length + 1;
      schedule.add(node, seats[node] as Seat);
    }
    return judge.judge(choice, demand, seats);
  }

  /** Moves single nodes, the heaviest first, for as long as that helps and the work is below `limit`. */
  polish(from: Arrangement, limit: number): Arrangement {
    const { ms, hertz } = from.demand;
    const weightOf = (node: number): number => (ms[node] as number) * (1 + (hertz[node] as number));
    const nodes = [...this.movable].sort((a, b) => weightOf(b) - weightOf(a));
    let best = from;
    for (let before: Arrangement | undefined; before !== best; ) {
      before = best;
      for (const node of nodes) {
        if (this.judge.work > limit) return best;
        best = this.reseat(best, node, SEATS_TRIED);
      }
    }
    return best;
  }

  /** By node, how late the latest end after it is, in the schedule as it stands. */
  private latenessOf({ sensingMs }: Demand): number[] {
    const { schedule, problem, dueMs } = this.judge;
    const { nodes, ends } = problem.model;
    const lateness = nodes.map(() => 0);
    for (const end of ends)
      lateness[end] = Math.max(0, sensingMs + (schedule.doneAtMs[end] as number) - dueMs);
    for (let node = nodes.length - 1; node >= 0; node--)
      for (const from of (nodes[node] as ModelNode).timedInputs)
        lateness[from] = Math.max(lateness[from] as number, lateness[node] as number);
    return lateness;
  }

  /** Moves the nodes that are to blame: those before late ends, and those that crowd their threads or links. */
  private mend(from: Arrangement, mostFailures: number): Arrangement {
    const { judge } = this;
    const { demand } = from;
    const { nodes } = judge.problem.model;
    const tried = new Set<number>();
    let best = from;
    while (best.score.miss > 0 && tried.size < mostFailures && judge.work < this.limit) {
      const { seats } = best;
      const schedule = judge.schedule.run(demand, seats);
      const lateness = this.latenessOf(demand);
      const machineOf = (node: number): number => (seats[node] as Seat).machine;
      const holdingUp = new Set(lateness.flatMap((ms, node) => (ms > 0 ? machineOf(node) : [])));
      const blameOf = (node: number): number => {
        const machine = machineOf(node);
        const isOnFullLink = (nodes[node] as ModelNode).inputs.some(
          (input) =>
            machineOf(input) !== machine && schedule.sendingShareOf(machineOf(input)) > MOST_UTILIZATION,
        );
        const isDirect =
          (lateness[node] as number) > 0 ||
          isOnFullLink ||
          schedule.shareOf(machine, (seats[node] as Seat).thread) > MOST_UTILIZATION;
        const ms = 1 + (demand.ms[node] as number) * (seats[node] as Seat).slowness;
        return ms * (isDirect ? 1 : holdingUp.has(machine) ? 0.2 : 0.001);
      };
      let [culprit, most] = [-1, 0];
      for (const node of this.movable) {
        const blame = tried.has(node) ? 0 : blameOf(node);
        if (blame > most) [culprit, most] = [node, blame];
      }
      judge.work += 2 * seats.length;
      if (culprit < 0) break;
      const before = best;
      best = this.reseat(best, culprit, SEATS_TRIED_TO_MEND);
      if (!isBelow(best.guide.miss, before.guide.miss)) tried.add(culprit);
    }
    return best;
  }

  /** Tries a node where it runs now, beside its inputs, and on the `count` seats that have most room for it. */
  private reseat(from: Arrangement, node: number, count: number): Arrangement {
    const { judge } = this;
    const { choice, demand, seats } = from;
    const options = judge.problem.seats[node] as Seat[];
    if (options.length === 1) return from;
    const schedule = judge.schedule.run(demand, seats);
    judge.work += seats.length + options.length;
    const share = ((demand.ms[node] as number) * (demand.hertz[node] as number)) / 1_000;
    const input = judge.problem.model.nodes[node]?.lead ?? -1;
    const lead = seats[input]?.machine ?? 0;
    const fullnessOf = ({ machine, thread, slowness }: Seat): number => {
      const { ms, msPerByte } = linkOf(judge.problem.site, lead, machine);
      const tripMs = machine === lead ? 0 : 2 * ms + msPerByte * (demand.outBytes[input] ?? 0);
      const others = schedule.shareOf(machine, thread);
      return others + share * slowness + (tripMs * (demand.hertz[node] as number)) / 1_000;
    };
    const ranked = options.map((seat) => ({ seat, fullness: fullnessOf(seat) }));
    const roomiest = ranked
      .sort((a, b) => a.fullness - b.fullness)
      .slice(0, count)
      .map(({ seat }) => seat);
    const near = options.filter(({ machine, moveCost }) => moveCost === 0 || machine === lead);
    let best = from;
    for (const seat of new Set([...near.slice(0, count), ...roomiest])) {
      const moved = seat === seats[node] ? from : judge.judge(choice, demand, seats.with(node, seat));
      if (isBetter(moved.guide, best.guide)) best = moved;
    }
    return best;
  }
}
