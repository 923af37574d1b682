import { isBetter } from "../aim.ts";
import type { Choice, Demand } from "./demand.ts";
import type { Arrangement, Judge } from "./judge.ts";
import { linkOf, type Machine, MOST_UTILIZATION, type Seat } from "./site.ts";

/** A missed limit outweighs anything that a seat is preferred for. */
const MISS = 100;
/** A move that must gain 1% of the objective weighs as much as 20% of the time that the goal allows. */
const MOVE = 20;
const SEATS_TRIED = 3;

/** Finds good seats for a choice of behaviors, with no proof. */
export class Seating {
  /** From 0 to 1: how much a seat is chosen for using little of its machine, and not for being done early. */
  thrift = 0.5;
  private readonly judge: Judge;
  private readonly movable: readonly number[];
  /** By node, the machines of the readers that cannot move. */
  private readonly boundFor: readonly number[][];

  constructor(judge: Judge) {
    const { model, seats } = judge.problem;
    this.judge = judge;
    this.movable = seats.flatMap((each, node) => (each.length > 1 ? node : []));
    this.boundFor = model.nodes.map(() => []);
    for (const [node, { timedInputs }] of model.nodes.entries()) {
      const [only, other] = seats[node] as Seat[];
      if (only && !other) for (const from of timedInputs) this.boundFor[from]?.push(only.machine);
    }
  }

  /** Tries the seats of `near`, then others for the `changed` node, and then all afresh, until the goal is met. */
  fit(choice: Choice, demand: Demand, near: readonly Seat[], changed?: number): Arrangement {
    let best = this.judge.judge(choice, demand, near);
    if (best.score.miss === 0 || this.movable.length === 0) return best;
    if (changed !== undefined) best = this.reseat(best, changed, SEATS_TRIED);
    if (best.score.miss === 0) return best;
    const fresh = this.afresh(choice, demand);
    return isBetter(fresh.guide, best.guide) ? fresh : best;
  }

  /** Seats each node in its turn, where that looks best at the time. */
  afresh(choice: Choice, demand: Demand): Arrangement {
    const { judge, thrift } = this;
    const { schedule, problem } = judge;
    const { machines } = problem.site;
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
        let least = Infinity;
        for (const seat of options) {
          let onwardMs = 0;
          for (const to of this.boundFor[node] as number[]) {
            const { ms, msPerByte } = linkOf(problem.site, seat.machine, to);
            if (to !== seat.machine)
              onwardMs = Math.max(onwardMs, ms + msPerByte * (demand.outBytes[node] as number));
          }
          const doneMs = schedule.peek(node, seat) + onwardMs;
          const share = shareOf(node, seat);
          const after = share + (seat.thread === "main" ? (shares[seat.machine] as number) : 0);
          const miss =
            Math.max(0, doneMs + (tails[node] as number) - dueMs) / scaleMs +
            Math.min(share, Math.max(0, after - MOST_UTILIZATION));
          const badness =
            MISS * miss + ((1 - thrift) * doneMs) / scaleMs + thrift * share + MOVE * seat.moveCost;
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
  polish(from: Arrangement, limit: number, untilMet: boolean): Arrangement {
    const { ms, hertz } = from.demand;
    const weightOf = (node: number): number => (ms[node] as number) * (1 + (hertz[node] as number));
    const nodes = [...this.movable].sort((a, b) => weightOf(b) - weightOf(a));
    let best = from;
    for (let before: Arrangement | undefined; before !== best; ) {
      before = best;
      for (const node of nodes) {
        if (this.judge.work > limit || (untilMet && best.score.miss === 0)) return best;
        best = this.reseat(best, node, SEATS_TRIED);
      }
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
    const fullnessOf = ({ machine, thread, slowness }: Seat): number =>
      share * slowness + (thread === "main" ? schedule.mainShareOf(machine) : 0);
    const roomiest = [...options].sort((a, b) => fullnessOf(a) - fullnessOf(b)).slice(0, count);
    const lead = seats[judge.problem.model.nodes[node]?.lead ?? -1]?.machine;
    const near = options.filter(({ machine, moveCost }) => moveCost === 0 || machine === lead);
    let best = from;
    for (const seat of new Set([...near.slice(0, count), ...roomiest])) {
      const moved = seat === seats[node] ? from : judge.judge(choice, demand, seats.with(node, seat));
      if (isBetter(moved.guide, best.guide)) best = moved;
    }
    return best;
  }
}
