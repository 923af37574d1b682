import type { DansRoute } from "./protocol.ts";

/** The least r with r^k · poolSize ≥ width^k, so that k ranges cross in one instance on average (3.2.2). */
export function steadyRange(width: number, poolSize: number, dimensions: number): number {
  let range = 1;
  while (range < width && range ** dimensions * poolSize < width ** dimensions) range++;
  return range;
}

/** What the first round of a search met. */
export interface Harvest {
  readonly groups: number;
  readonly emptyGroups: number;
  readonly instances: number;
}

/** How many tracks a sender searches at first, by one of the paper's three rules. */
export class RangeRule {
  private readonly route: Pick<DansRoute, "range" | "step" | "inputs">;
  private adapted: number;

  constructor(route: Pick<DansRoute, "range" | "step" | "inputs">) {
    this.route = route;
    this.adapted = route.range === "decremental" ? Infinity : 1;
  }

  /** `nearShare` is λ/N: where only that share of instances will do, section 4 asks for N/λ tracks. */
  choose(width: number, poolSize: number, nearShare: number): number {
    const { range, inputs } = this.route;
    const chosen = range === "steady" ? steadyRange(width, poolSize, inputs) : this.adapted;
    return Math.min(width, Math.max(chosen, Math.ceil(1 / nearShare)));
  }

  learn(used: number, { groups, emptyGroups, instances }: Harvest): void {
    const isLinear = this.route.step === "linear";
    if (this.route.range === "incremental" && emptyGroups > groups / 2) {
      this.adapted = isLinear ? used + 1 : 2 * used;
    } else if (this.route.range === "decremental" && instances > 2 * groups) {
      this.adapted = Math.max(1, isLinear ? used - 1 : Math.floor(used / 2));
    }
  }
}
