import type { Aim } from "./aim.ts";
import type { Found } from "./found.ts";
import { GraphSearch } from "./graph/search.ts";
import { greedyPlan } from "./greedy.ts";
import { Incumbent, type Search, type Stage } from "./incumbent.ts";
import type { Model } from "./model.ts";
import { TreeSearch } from "./tree/search.ts";
import { stepsOf } from "./tree/steps.ts";

/**
 * On a tree, labels pile up where branching does well, and the other way round. So the two take turns, each with
 * this much work at first. Chains suit labels, whose first turn there is longer.
 */
const FIRST_TURN = 1_500_000;
const FIRST_TURN_ON_CHAIN = 30_000_000;
const TURN_GROWTH = 4;
const GAP_HALVINGS = 12;

/** A cost that no plan within the limits is below: the highest that the bounds alone refute. */
function leastCostOf(incumbent: Incumbent, search: Search): number {
  const { cost } = incumbent.score;
  const costAt = (gap: number): number => (cost < 0 ? cost / (1 - gap) : cost * (1 - gap));
  const isRefuted = (gap: number): boolean => search.refutes(incumbent.demands(undefined, costAt(gap)));
  let [open, closed] = [0, 1];
  for (let round = 0; round < GAP_HALVINGS; round++) {
    // Gaps that are small matter most, so the first guesses fall fast.
    const gap = open === 0 ? closed / (round === 0 ? 2 : 4) : (open + closed) / 2;
    if (isRefuted(gap)) closed = gap;
    else open = gap;
  }
  return closed === 1 ? -Infinity : costAt(closed);
}

/** Settles the members of the score one after another: first the objective, and last the resource. */
export function searchExactly(model: Model, aim: Aim, budget: number): Found {
  const incumbent = new Incumbent(model, aim, budget);
  incumbent.offer(greedyPlan(model, aim));
  const steps = stepsOf(model);
  const tree = steps && new TreeSearch(steps, incumbent);
  const isChain = steps?.length === model.nodes.length;
  const solve = (stage: Stage): boolean => {
    incumbent.stage = stage;
    const runFor = (search: Search, work: number): boolean => {
      incumbent.budget = Math.min(budget, incumbent.work + work);
      return search.run();
    };
    if (!tree) return runFor(new GraphSearch(incumbent), budget);
    if (tree.glance() || (isChain && runFor(tree, FIRST_TURN_ON_CHAIN))) return true;
    const graph = new GraphSearch(incumbent);
    for (
      let turn = isChain ? FIRST_TURN_ON_CHAIN : FIRST_TURN;
      incumbent.work <= budget;
      turn *= TURN_GROWTH
    ) {
      if (runFor(graph, turn) || runFor(tree, TURN_GROWTH * turn)) return true;
    }
    return false;
  };
  if (!solve("cost")) {
    const { choice, work, score } = incumbent;
    if (score.miss > 0) return { choice, proven: false, work };
    return {
      choice,
      proven: false,
      leastCost: leastCostOf(incumbent, tree ?? new GraphSearch(incumbent)),
      work,
    };
  }
  incumbent.isHopeless = incumbent.score.miss > 0;
  const isSettled = !incumbent.isHopeless || (solve("miss") && solve("cost"));
  if (isSettled && aim.measure !== "resource" && incumbent.score.resource > 0) solve("resource");
  return { choice: incumbent.choice, proven: true, work: incumbent.work };
}
