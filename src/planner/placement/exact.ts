import { isBetter } from "../aim.ts";
import type { Choice, Demand } from "./demand.ts";
import { everyChoice } from "./demand.ts";
import { type Arrangement, isClearlyBetter, type Judge } from "./judge.ts";
import type { Seat } from "./site.ts";

const WORK_PER_SEAT = 4;

/** Tries every choice of behaviors, best first, and seats each by branch and bound, until the work reaches `limit`. */
export function arrangeExactly(
  judge: Judge,
  first: Arrangement,
  limit: number,
): { best: Arrangement; isProven: boolean } {
  const { schedule, problem } = judge;
  const saved = problem.seats.map(() => new Float64Array(schedule.state.length));
  const seats = [...first.seats];
  let best = first;

  const seatAll = (choice: Choice, demand: Demand): void => {
    const tails = judge.tailsOf(demand);
    const descend = (depth: number, leastMs: number, moveCost: number): void => {
      if (!isClearlyBetter(judge.scoreOf(demand, leastMs, moveCost, false), best.score)) return;
      const node = schedule.order[depth];
      if (node === undefined) {
        const whole = judge.judge(choice, demand, [...seats]);
        if (isBetter(whole.score, best.score)) best = whole;
        return;
      }
      const state = saved[depth] as Float64Array;
      state.set(schedule.state);
      for (const seat of problem.seats[node] as Seat[]) {
        judge.work += WORK_PER_SEAT;
        if (judge.work > limit) return;
        schedule.state.set(state);
        schedule.add(node, seat);
        seats[node] = seat;
        const endMs = (schedule.doneAtMs[node] as number) + (tails[node] as number);
        descend(depth + 1, Math.max(leastMs, endMs), moveCost + seat.moveCost);
      }
    };
    schedule.begin(demand);
    descend(0, 0, 0);
  };

  const { measure, maximize } = problem.aim;
  const sign = maximize ? -1 : 1;
  const all = [...everyChoice(problem.model.domains)].map((choice) => ({
    choice,
    demand: judge.demandOf(choice),
  }));
  all.sort((a, b) => sign * (a.demand.outcome[measure] - b.demand.outcome[measure]));
  for (const { choice, demand } of all) if (judge.work <= limit) seatAll(choice, demand);
  return { best, isProven: judge.work <= limit };
}
