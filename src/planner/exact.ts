import type { Aim } from "./aim.ts";
import type { Found } from "./found.ts";
import { Neighbourhoods } from "./graph/neighbourhoods.ts";
import { GraphSearch } from "./graph/search.ts";
import { greedyPlan } from "./greedy.ts";
import { Incumbent, type Search, type Stage } from "./incumbent.ts";
import type { Model } from "./model.ts";
import { CutSearch, suitsCuts } from "./narrow/cut-search.ts";
import { TreeSearch } from "./tree/search.ts";
import { stepsOf } from "./tree/steps.ts";

/** No one way suits every workflow, so they take turns of growing length. These are the first, in steps. */
const TREE_TURN = 20_000_000;
const GRAPH_TURN = 400_000;
const CUT_TURN = 4_000_000;
const TURN_GROWTH = 4;
const NEIGHBOURHOOD_TURN = 200_000;
const NEIGHBOURHOOD_GROWTH = 2;
const GAP_HALVINGS = 12;

/** A cost that no plan within the limits is below: the highest that the bounds alone refute. */
function leastCostOf(incumbent: Incumbent, search: Search): number {
  const { cost } = incumbent.score;
  const costAt = (gap: number): number => (cost < 0 ? cost / (1 - gap) : cost * (1 - gap));
  const isRefuted = (gap: number): boolean => search.refutes(incumbent.demands({ cost: costAt(gap) }));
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
  const runFor = (search: Pick<Search, "run">, work: number): boolean => {
    incumbent.budget = Math.min(budget, incumbent.work + work);
    const isDone = search.run();
    incumbent.budget = budget;
    return isDone;
  };
  /** Gives the search that finished the stage, if one did. */
  const solve = (stage: Stage): Pick<Search, "breakTies"> | undefined => {
    incumbent.stage = stage;
    if (tree?.glance()) return tree;
    const narrow = !tree && suitsCuts(incumbent) && incumbent.narrowGraph;
    const cuts = narrow ? new CutSearch(incumbent, narrow) : undefined;
    let graph: GraphSearch | undefined;
    let neighbourhoods: Neighbourhoods | undefined;
    for (let round = 0; !incumbent.isSpent; round++) {
      const growth = TURN_GROWTH ** round;
      if (tree && runFor(tree, TREE_TURN * growth)) return tree;
      if (cuts && runFor(cuts, CUT_TURN * growth)) return cuts;
      graph ??= new GraphSearch(incumbent);
      if (runFor(graph, (tree ? TREE_TURN / 2 : GRAPH_TURN) * growth)) return graph;
      neighbourhoods ??= new Neighbourhoods(incumbent);
      runFor(neighbourhoods, (tree ? TREE_TURN / 4 : NEIGHBOURHOOD_TURN) * NEIGHBOURHOOD_GROWTH ** round);
    }
    return undefined;
  };
  const finisher = solve("cost");
  if (!finisher) {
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
  const hasTies = isSettled && aim.measure !== "resource" && incumbent.score.resource > 0;
  if (hasTies && (incumbent.isHopeless || !finisher.breakTies())) solve("resource");
  return { choice: incumbent.choice, proven: true, work: incumbent.work };
}
