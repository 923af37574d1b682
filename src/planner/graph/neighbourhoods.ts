import { randomInteger, seededRandom } from "../../core/random.ts";
import type { Incumbent } from "../incumbent.ts";
import { GraphSearch } from "./search.ts";

/** A neighbourhood is this many runs of this many adjacent nodes, searched for at most this many sweeps. */
const RUNS = 3;
const RUN_LENGTH = 4;
const MOST_SWEEPS = 400;

/**
 * Improves the incumbent by freeing a few of its nodes at a time. A depth-first search seldom goes back on its
 * first choices, and a better incumbent both shortens its proof and is what a search cut short gives.
 */
export class Neighbourhoods {
  private readonly incumbent: Incumbent;
  private readonly search: GraphSearch;
  private readonly random = seededRandom(1);

  constructor(incumbent: Incumbent) {
    this.incumbent = incumbent;
    this.search = new GraphSearch(incumbent, false);
  }

  /** Goes on until the budget is spent, and proves nothing. */
  run(): boolean {
    const { incumbent, search } = this;
    const { budget, model } = incumbent;
    while (incumbent.work <= budget) {
      const domains = [...incumbent.choice];
      for (let run = 0; run < RUNS; run++) {
        const start = randomInteger(this.random, 1 - RUN_LENGTH, domains.length - 1);
        for (let node = Math.max(0, start); node < Math.min(domains.length, start + RUN_LENGTH); node++) {
          domains[node] = model.domains[node] ?? [];
        }
      }
      incumbent.budget = Math.min(budget, incumbent.work + MOST_SWEEPS * search.sweepWork);
      search.runWithin(domains);
    }
    return false;
  }
}
