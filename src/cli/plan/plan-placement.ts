import type { Goal } from "../../core/behavior.ts";
import { isBelow, objectiveOf } from "../../planner/aim.ts";
import { type KnownSite, type PlacedPlan, planOnMachines } from "../../planner/placement/plan.ts";
import { linkOf, MOST_UTILIZATION, USUAL_LINK } from "../../planner/placement/site.ts";
import type { Workflow } from "../../workflow/graph.ts";
import { formatPercent, formatTable } from "../output.ts";
import { amount, describeOutcome, figure } from "./describe.ts";

const MOST_KINDS_TRIED = 4;

/** The plan with one more machine, which is like the one named. */
interface OneMore extends Pick<PlacedPlan, "status" | "behaviors" | "outcome"> {
  readonly like: string;
}

export function isMet({ status }: Pick<PlacedPlan, "status">): boolean {
  return status === "optimal" || status === "feasible";
}

function withTwinOf({ machines, links }: KnownSite, original: number): KnownSite {
  const all = [...machines.keys(), original];
  // Twins are as far apart as the original is from its nearest neighbour.
  const nearest = links[original]?.filter((_, to) => to !== original).sort((a, b) => a.ms - b.ms)[0];
  const between = nearest ?? links[original]?.[original] ?? USUAL_LINK;
  return {
    machines: all.flatMap((index) => machines[index] ?? []),
    links: all.map((from) =>
      all.map((to) => (from === to ? between : linkOf({ machines, links }, from, to))),
    ),
  };
}

/** Tries a twin of each kind of machine, the fastest first. Nothing, if none would make the plan better. */
export function planWithOneMore(
  workflow: Workflow,
  site: KnownSite,
  plan: PlacedPlan,
  budget: number | undefined,
): OneMore | undefined {
  const objective = objectiveOf(workflow.goal);
  const costOf = (each: Pick<PlacedPlan, "status" | "outcome">): number =>
    isMet(each) ? each.outcome[objective] * (workflow.goal?.minimize ? 1 : -1) : Infinity;
  const byKind = new Map<string, number>();
  for (const [index, { speed, cores, mayRun }] of [...site.machines.entries()].sort(
    ([, a], [, b]) => b.speed - a.speed,
  )) {
    const kind = JSON.stringify([speed, cores, workflow.nodes.map(mayRun)]);
    if (!byKind.has(kind)) byKind.set(kind, index);
  }
  let best: OneMore | undefined;
  for (const index of [...byKind.values()].slice(0, MOST_KINDS_TRIED)) {
    const { status, behaviors, outcome } = planOnMachines(workflow, withTwinOf(site, index), budget);
    const like = site.machines[index]?.name as string;
    if (isBelow(costOf({ status, outcome }), costOf(best ?? plan)))
      best = { like, status, behaviors, outcome };
  }
  return best;
}

function headline(goal: Goal | undefined, { status, outcome, machines }: PlacedPlan): string {
  const objective = objectiveOf(goal);
  const result = `${objective} ${amount(objective, outcome[objective])}`;
  const where = machines.length === 1 ? "On this one machine" : `On these ${machines.length} machines`;
  if (status === "optimal") return `${where}, the optimal plan gives ${result}.`;
  if (status === "feasible")
    return `${where}, the best plan found gives ${result}. A larger --budget may better it.`;
  if (status === "infeasible") return `${where}, no plan meets the goal and keeps up. This is the closest.`;
  return `${where}, no plan was found that meets the goal and keeps up. This is the closest; try a larger --budget.`;
}

function describeOneMore(goal: Goal | undefined, plan: PlacedPlan, more: OneMore | undefined): string {
  const objective = objectiveOf(goal);
  if (!more)
    return `One more machine like any of these would not ${isMet(plan) ? `improve the ${objective}` : "be enough"}.`;
  const result = `${objective} ${amount(objective, more.outcome[objective])}`;
  const changes = Object.entries(more.behaviors).filter(
    ([node, behavior]) => plan.behaviors[node] !== behavior,
  );
  const how = changes.length > 0 ? `, with ${changes.map((change) => change.join(" ")).join(", ")}` : "";
  return `One more machine like "${more.like}" would ${isMet(plan) ? "give" : "meet the goal, and give"} ${result}${how}.`;
}

function describeCopies(node: string, machines: readonly string[]): string {
  const counts = [...new Set(machines)].map(
    (name) => `${machines.filter((each) => each === name).length} on ${name}`,
  );
  return `Copies of ${node}: ${counts.join(", ")}`;
}

export function describePlacement(
  goal: Goal | undefined,
  plan: PlacedPlan,
  more: OneMore | undefined,
): string {
  const rows = plan.nodes.map(({ name, behavior, machine, thread, copies, precision, ownDelay, delay }) => [
    name,
    behavior ?? "-",
    machine,
    thread === "apart" ? `${copies} at once` : copies > 1 ? `${copies} workers` : thread,
    ...[precision, ownDelay, delay].map(figure),
  ]);
  const heading = ["node", "behavior", "machine", "thread", "precision", "own ms", "total ms"];
  const shares = plan.machines.map(({ name, mainThread }) => `${name} ${formatPercent(mainThread)}`);
  const overload = `Something is ${formatPercent(plan.utilization)} busy, and a plan may use ${formatPercent(MOST_UTILIZATION)} of a thread, a set of cores or a link.`;
  return [
    headline(goal, plan),
    "",
    formatTable([heading, ...rows], [4, 5, 6]),
    "",
    describeOutcome(plan.outcome),
    ...plan.nodes.flatMap(({ name, copiesOn }) => (copiesOn ? describeCopies(name, copiesOn) : [])),
    `Main threads in use: ${shares.join(", ")}`,
    ...(plan.utilization > MOST_UTILIZATION ? [overload] : []),
    describeOneMore(goal, plan, more),
  ].join("\n");
}
