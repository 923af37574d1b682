// A chain as a mixed-integer program for HiGHS, which stands in for the paper's LINGO.
import loadHighs from "highs";
import { timed } from "../measure.mjs";
import { checked, planWorkflow } from "./planner.mjs";

const highs = await loadHighs();

const term = (weight, variable) => `${weight < 0 ? "-" : "+"} ${Math.abs(weight)} ${variable}`;

/**
 * x picks a behavior, and s is the size that enters it: zero unless it is picked, and else at most the largest that
 * can arrive. Precision is a product, so its log is linear.
 */
function programOf(nodes, goal, sizeCap) {
  const sums = { precision: [], resource: [], delay: [] };
  const rows = [];
  const picks = [];
  let [most, produced] = [1, []];
  for (const [node, { behaviors }] of Object.values(nodes).entries()) {
    const options = Object.values(behaviors).map((rules, which) => ({
      ...rules,
      x: `x${node}_${which}`,
      s: `${node ? "s" : "x"}${node}_${which}`,
    }));
    rows.push(`${options.map(({ x }) => term(1, x)).join(" ")} = 1`);
    if (node > 0) rows.push(`${[...options.map(({ s }) => term(1, s)), ...produced].join(" ")} = 0`);
    for (const { x, s, size, precision, ...costs } of options) {
      picks.push(x);
      sums.precision.push(term(-Math.log(precision), x));
      if (node > 0) rows.push(`${s} ${term(-Math.min(most, sizeCap), x)} <= 0`);
      for (const [measure, { perInput, perOutput, fixed }] of Object.entries(costs)) {
        if (node === 0) sums[measure].push(term(fixed + perOutput * size.gain, x));
        else sums[measure].push(term(fixed, x), term(perInput + perOutput * size.gain, s));
      }
    }
    const gains = options.map(({ size }) => size.gain);
    produced = options.map(({ s, size }) => term(-size.gain, s));
    most *= Math.max(...gains);
  }
  if (goal.atMost) rows.push(`${sums.delay.join(" ")} <= ${goal.atMost.delay}`);
  const objective = sums[goal.minimize ?? goal.maximize].join(" ");
  return ["Minimize", objective, "Subject To", ...rows, "Binary", ...picks, "End"].join("\n");
}

/** The outcome is worked out again from what HiGHS picks, as its own figure drifts on long chains. */
export function solveWithHighs(nodes, goal, timeLimitS, sizeCap = Infinity) {
  const program = programOf(nodes, goal, sizeCap);
  const options = { time_limit: timeLimitS, mip_heuristic_run_feasibility_jump: false, output_flag: false };
  const { ms, result } = timed(() => highs.solve(program, options));
  const pinned = Object.entries(nodes).map(([name, node], index) => {
    const pin = Object.keys(node.behaviors).find(
      (_, which) => result.Columns[`x${index}_${which}`]?.Primal > 0.5,
    );
    return [name, { ...node, pin }];
  });
  const hasPlan = pinned.every(([, { pin }]) => pin !== undefined);
  const outcome = hasPlan ? planWorkflow(checked(Object.fromEntries(pinned), goal)).outcome : undefined;
  return { ms, outcome, timedOut: result.Status === "Time limit reached" };
}
