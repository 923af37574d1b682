// The algorithms of the qStream paper, for chains with one objective and no limits.
import type { Workflow } from "../workflow/graph.ts";
import type { Aim } from "./aim.ts";
import type { Found } from "./found.ts";
import { greedyPlan } from "./greedy.ts";
import { type Domains, type Model, mistake, type Option } from "./model.ts";
import { FLOWS, flowAt, times } from "./rules.ts";

type Routed = "resource" | "delay";

/** A vertex of the alternative-behavior graph: one behavior of one node. It leads to each of the next node's. */
interface Vertex {
  readonly option: Option;
  /** The best way on that was found for each assumed size of its input. */
  readonly routes: readonly Route[];
}

/** A path from a vertex to the actuator. It costs `perByte × size + fixed`: the paper's A and B. */
interface Route {
  readonly perByte: number;
  readonly fixed: number;
  readonly next: Vertex | undefined;
}

const HINT = "Use the exact method, which takes any graph and goal.";
const END: Route = { perByte: 0, fixed: 0, next: undefined };

function costOf({ perByte, fixed }: Route, size: number): number {
  return times(perByte, size) + fixed;
}

/** The second phase: relaxes every edge, from the actuator back. On a chain, one pass in that order is enough. */
function relax(
  domains: Domains,
  measure: Routed,
  assumedSizes: (node: number) => readonly number[],
): Vertex[] {
  let after: Vertex[] = [];
  for (let node = domains.length - 1; node >= 0; node--) {
    after = (domains[node] as Option[]).map((option): Vertex => {
      const { gain, fixed: added } = option.size;
      const { perInput, perOutput, fixed } = option[measure];
      const through = (onward: Route, next: Vertex | undefined): Route => ({
        perByte: times(gain, onward.perByte + perOutput) + (node === 0 ? 0 : perInput),
        fixed: onward.fixed + times(added, onward.perByte + perOutput) + fixed,
        next,
      });
      const routes = assumedSizes(node).map((size, which) => {
        let best = through(END, undefined);
        for (const next of after) {
          const route = through(next.routes[which] as Route, next);
          if (!best.next || costOf(route, size) < costOf(best, size)) best = route;
        }
        return best;
      });
      return { option, routes };
    });
  }
  return after;
}

/** The first phase: the least and the largest size that can reach each node, by the greedy pass. */
function sizeRanges(domains: Domains): [least: number, most: number][] {
  let range: [number, number] = [1, 1];
  return domains.map((options) => {
    const [least, most] = range;
    range = [Infinity, 0];
    for (const { size } of options) {
      range = [Math.min(range[0], flowAt(size, least)), Math.max(range[1], flowAt(size, most))];
    }
    return [least, most];
  });
}

/** Figure 10 assumes a size of 1 everywhere. Figure 12 keeps one route for the least size, and one for the largest. */
function route(domains: Domains, measure: Routed): Domains {
  const grows = domains.some((options) => options.some(({ size }) => size.gain + size.fixed > 1));
  const assumed: number[][] = grows ? sizeRanges(domains) : domains.map(() => [1]);
  const sensors = relax(domains, measure, (node) => assumed[node] as number[]);
  const starts = sensors.flatMap((vertex) => vertex.routes.map((first) => ({ vertex, first })));
  const { vertex, first } = starts.reduce((a, b) => (costOf(b.first, 1) < costOf(a.first, 1) ? b : a));
  const choice = [[vertex.option]];
  let size = flowAt(vertex.option.size, 1);
  // The third phase follows, at each vertex, the route whose assumed size is nearer to the true one.
  for (let next = first.next; next; ) {
    const [least = 0, most] = assumed[choice.length] as number[];
    const onward = next.routes[most === undefined || size - least < most - size ? 0 : 1] as Route;
    choice.push([next.option]);
    size = flowAt(next.option.size, size);
    next = onward.next;
  }
  return choice;
}

/** Refuses what the paper leaves as future work. */
export function checkForQstream({ nodes, domains, ends }: Model, aim: Aim, { goalLocation }: Workflow): void {
  for (const [index, { inputs, source }] of nodes.entries()) {
    if (
      inputs.length !== Math.min(1, index) ||
      (index > 0 && (inputs[0] !== index - 1 || source.inputs[0]?.feedback))
    ) {
      throw mistake(
        `The qstream method plans only chains, and node "${source.name}" breaks the chain.`,
        HINT,
        source.location,
      );
    }
  }
  const refuse = (what: string): Error => mistake(`The qstream method cannot ${what}.`, HINT, goalLocation);
  const { measure, maximize, limits } = aim;
  if (limits.length > 0) throw refuse("plan within limits");
  if (ends.length !== 1 || ends[0] !== nodes.length - 1)
    throw refuse("take the outcome before the chain's end");
  if (FLOWS.some((flow) => flow === measure)) return;
  if (measure === "load" || maximize) throw refuse(`${maximize ? "maximize" : "minimize"} ${measure}`);
  for (const [index, { source }] of nodes.entries()) {
    const curved = domains[index]?.find((option) => option.size.curve || option[measure as Routed].curve);
    if (!curved) continue;
    const message = `The qstream method takes only linear costs and sizes, and node "${source.name}" has a curve.`;
    throw mistake(message, HINT, curved.behavior.location ?? source.location);
  }
}

export function searchAsQstream(model: Model, aim: Aim): Found {
  const { measure } = aim;
  const isRouted = measure === "resource" || measure === "delay";
  const choice = isRouted ? route(model.domains, measure) : greedyPlan(model, aim);
  return {
    choice,
    proven: !isRouted,
    work: model.domains.reduce((work, options) => work + options.length, 0),
  };
}
