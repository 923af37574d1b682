import { type Aim, isBetter, scoreOf } from "./aim.ts";
import { Evaluation } from "./evaluation.ts";
import type { Found } from "./found.ts";
import { type Domains, type Model, mistake, type Option } from "./model.ts";

const MOST_PLANS = 2 ** 24;

/** Shows `visit` each plan in turn, until it gives false. Both of its arguments are reused. */
function forEachPlan(model: Model, visit: (values: Evaluation, choice: Domains) => boolean): boolean {
  const singles = model.domains.map((options) => options.map((option) => [option]));
  const choice = singles.map((options) => options[0] as Option[]);
  const digits = singles.map(() => 0);
  const values = new Evaluation(model);
  for (let changed = 0; changed >= 0; ) {
    if (!visit(values.sweep(choice, changed), choice)) return false;
    for (changed = choice.length - 1; changed >= 0; changed--) {
      const options = singles[changed] as Option[][];
      const digit = ((digits[changed] as number) + 1) % options.length;
      digits[changed] = digit;
      choice[changed] = options[digit] as Option[];
      if (digit > 0) break;
    }
  }
  return true;
}

function checkPlanCount({ nodes, domains }: Model): void {
  let plans = 1;
  for (const [index, { source }] of nodes.entries()) {
    plans *= (domains[index] as Option[]).length;
    if (plans <= MOST_PLANS) continue;
    const message = `By node "${source.name}" there are more than ${MOST_PLANS} plans, too many to try one by one.`;
    throw mistake(message, "Use the exact method, which finds the same plan.", source.location);
  }
}

export function searchExhaustively(model: Model, aim: Aim, budget: number): Found {
  checkPlanCount(model);
  let choice: Domains = [];
  let best: ReturnType<typeof scoreOf> | undefined;
  let work = 0;
  const proven = forEachPlan(model, (values, plan) => {
    if (best && values.work > budget) return false;
    const score = scoreOf(aim, values);
    if (!best || isBetter(score, best)) [best, choice] = [score, [...plan]];
    work = values.work;
    return true;
  });
  return { choice, proven, work };
}
