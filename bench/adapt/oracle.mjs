import { sized } from "../measure.mjs";
import { planWorkflow } from "../planner/planner.mjs";
import { contend, score } from "./score.mjs";
import { everyPlan, pinned } from "./stage.mjs";

/** Less than is asked of adaptation, so that a chance miss in a short trial does not weaken the oracle. */
const SHARE_ON_TIME = 0.98;
const TRIAL_SECONDS = sized(4, 0.5);

/** The plans that no other beats in both precision and load, best first. */
function ladderOf(workflow) {
  const plans = everyPlan(workflow)
    .map((plan) => ({ plan, ...planWorkflow(pinned(workflow, plan)).outcome }))
    .sort((a, b) => b.precision - a.precision || a.load - b.load);
  return plans.filter(({ load }, index) => plans.slice(0, index).every((better) => load < better.load));
}

/** The precision of the best plan that is on time under a condition, found by running plans under it. */
export async function oraclePrecision(workflow, core, condition) {
  const plans = ladderOf(workflow);
  const phases = [{ ...condition, seconds: TRIAL_SECONDS }];
  let [least, most] = [0, plans.length - 1];
  for (let index = 0; least < most; index = (least + most) >> 1) {
    const seen = await contend(core, { plan: plans[index].plan, phases, warmUpMs: 1_000 });
    const [{ onTime, due }] = score(seen, phases, workflow.goal.atMost.delay);
    if (onTime >= SHARE_ON_TIME * due) most = index;
    else least = index + 1;
  }
  return plans[least].precision;
}
