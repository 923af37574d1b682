import { isBetter, type Score } from "../../planner/aim.ts";
import type { Domains } from "../../planner/model.ts";
import type { Choice } from "../../planner/placement/demand.ts";
import { everyChoice } from "../../planner/placement/demand.ts";

/** Nodes looked at in one search. It runs between objects, so it must be over in a few milliseconds. */
const MOST_STEPS = 8_000;
const MOST_PROPOSALS = 5;
const TIGHTENING = 0.75;

export interface Scored {
  readonly choice: Choice;
  readonly score: Score;
}

export interface Problem {
  readonly domains: Domains;
  readonly start: Choice;
  scoreOf(choice: Choice): Score;
  /** The planner's answer for the measured costs, with this share of the delay that the goal allows. */
  propose(share: number): Choice;
}

function* neighboursOf(choice: Choice, domains: Domains): Generator<Choice> {
  for (const [node, options] of domains.entries()) {
    for (const option of options.keys()) if (option !== choice[node]) yield choice.with(node, option);
  }
}

/**
 * The best plan by a score that the planner cannot express. Few plans are all tried. Among many, the planner
 * proposes, under a tighter limit each time that the score refuses, and single changes then polish the best.
 */
export function search({ domains, start, scoreOf, propose }: Problem): Scored {
  let best: Scored = { choice: start, score: scoreOf(start) };
  let triesLeft = MOST_STEPS / domains.length;
  const consider = (choice: Choice): Score => {
    const score = scoreOf(choice);
    if (isBetter(score, best.score)) best = { choice, score };
    return score;
  };
  if (domains.reduce((plans, options) => plans * options.length, 1) <= triesLeft) {
    for (const choice of everyChoice(domains)) consider(choice);
    return best;
  }
  for (let round = 0, share = 1; round < MOST_PROPOSALS; round++) {
    const { miss } = consider(propose(share));
    if (miss === 0) break;
    share *= Math.min(TIGHTENING, 1 / (1 + miss));
  }
  for (let polished: Scored | undefined; polished !== best; ) {
    polished = best;
    for (const choice of neighboursOf(polished.choice, domains)) {
      if (triesLeft-- <= 0) return best;
      consider(choice);
    }
  }
  return best;
}
