import type { Outcome } from "../../core/behavior.ts";
import type { Workflow, WorkflowNode } from "../../workflow/graph.ts";
import { aimOf } from "../aim.ts";
import { checkLoops } from "../loops.ts";
import { mistake, modelOf } from "../model.ts";
import { type Plan, statusOf } from "../report.ts";
import { unmeasuredSensors } from "../unmeasured.ts";
import { arrange } from "./arrange.ts";
import { RuledDemands } from "./demand.ts";
import { Judge, type Problem } from "./judge.ts";
import type { Machine, Seat, Site } from "./site.ts";

/** Among equally good plans, nodes stay with the first machine and its main thread. */
const LEAST_MOVE_COST = 1e-7;
/** A run deals a parallel node's copies to its owner and to at most this many other peers. */
const MOST_OTHER_HOSTS = 8;

export interface KnownMachine extends Machine {
  /** Against the machine that the behaviors' rules describe. */
  readonly speed: number;
  mayRun(node: WorkflowNode): boolean;
}

/** The first machine is the one that starts the run. */
export interface KnownSite extends Site {
  readonly machines: readonly KnownMachine[];
}

export interface PlacedNode {
  readonly name: string;
  readonly behavior: string | undefined;
  readonly machine: string;
  readonly thread: Seat["thread"];
  /** How many of its calls may be under way at once. */
  readonly copies: number;
  /** Of a parallel node: the machine of each copy. */
  readonly copiesOn?: readonly string[];
  readonly precision: number;
  readonly ownDelay: number;
  /** From the sensors up to its result, with the waits for threads and links. */
  readonly delay: number;
}

export interface PlacedPlan extends Pick<Plan, "status" | "behaviors" | "unmeasured" | "work"> {
  readonly outcome: Outcome;
  /** The share of its time that the busiest thread, set of cores or link is in use. */
  readonly utilization: number;
  readonly nodes: readonly PlacedNode[];
  /** With the share of each one's main thread that the plan takes. */
  readonly machines: readonly { readonly name: string; readonly mainThread: number }[];
}

/** A run deals copies out in turn, to the owner first. Which peers come next is chance, so here the slowest do. */
function copiesOf(
  count: number,
  owner: number,
  fit: readonly number[],
  { machines }: KnownSite,
): Seat["copies"] {
  const hostOf = (machine: number) => ({ machine, slowness: 1 / (machines[machine] as KnownMachine).speed });
  const others = fit.filter((machine) => machine !== owner).map(hostOf);
  const hosts = [hostOf(owner), ...others.sort((a, b) => b.slowness - a.slowness).slice(0, MOST_OTHER_HOSTS)];
  return Array.from({ length: count }, (_, copy) => hosts[copy % hosts.length] as (typeof hosts)[0]);
}

function seatsOf(node: WorkflowNode, site: KnownSite): Seat[] {
  const { machines } = site;
  const fit = machines.flatMap((machine, index) => (machine.mayRun(node) ? index : []));
  if (fit.length === 0) {
    const hint = 'Look at its "where" and "needs", and at what the machines have and allow.';
    throw mistake(`None of the machines can run "${node.name}".`, hint, node.location);
  }
  const isSpread = node.routing.scheme !== "pinned";
  const stays = node.inputs.length === 0 || node.operator?.role === "actuator" || isSpread;
  const width = (node.parallel ?? node.concurrency) * (isSpread ? fit.length : 1);
  return (stays ? fit.slice(0, 1) : fit).flatMap((machine, rank) => {
    const { speed, cores } = machines[machine] as KnownMachine;
    const first = width > 1 ? "apart" : node.thread;
    const threads: Seat["thread"][] =
      first === "main" && node.mayUseWorker && cores > 1 ? [first, "worker"] : [first];
    return threads.map((thread) => {
      const moveCost = LEAST_MOVE_COST * (2 * Math.min(1, rank) + Number(thread !== first));
      const seat = { machine, thread, width, slowness: 1 / speed, moveCost };
      return node.parallel && width > 1 ? { ...seat, copies: copiesOf(width, machine, fit, site) } : seat;
    });
  });
}

function problemOn(workflow: Workflow, site: KnownSite): Problem {
  const model = modelOf(workflow);
  const aim = aimOf(workflow);
  checkLoops(model, aim, false);
  const demands = new RuledDemands(model);
  const seats = workflow.nodes.map((node) => seatsOf(node, site));
  return { model, aim, site, seats, start: seats.map(() => 0), demandOf: (choice) => demands.of(choice) };
}

/** Picks a behavior, a machine and a thread for each node, by the rules. */
export function planOnMachines(workflow: Workflow, site: KnownSite, budget?: number): PlacedPlan {
  const problem = problemOn(workflow, site);
  const { model, aim } = problem;
  const { choice, demand, seats, score, isProven, work } = arrange(problem, budget);
  const schedule = new Judge(problem).schedule.run(demand, seats);
  const nodes = workflow.nodes.map(({ name }, node): PlacedNode => {
    const { machine, thread, width, slowness, copies } = seats[node] as Seat;
    const isSensor = model.nodes[node]?.inputs.length === 0;
    return {
      name,
      behavior: model.domains[node]?.[choice[node] as number]?.behavior.name,
      machine: site.machines[machine]?.name as string,
      thread: copies ? "worker" : thread,
      copies: width,
      ...(copies && { copiesOn: copies.map((copy) => site.machines[copy.machine]?.name as string) }),
      precision: demand.precision[node] as number,
      ownDelay: isSensor
        ? 0
        : (demand.ms[node] as number) * Math.max(slowness, ...(copies ?? []).map((copy) => copy.slowness)),
      delay: demand.sensingMs + (schedule.doneAtMs[node] as number),
    };
  });
  const { workMs, resource, load, utilization } = schedule;
  return {
    status: statusOf(score.miss, isProven),
    behaviors: Object.fromEntries(
      nodes.flatMap(({ name, behavior }) => (behavior ? [[name, behavior]] : [])),
    ),
    outcome: { ...demand.outcome, delay: demand.sensingMs + workMs, resource, load },
    utilization,
    nodes,
    machines: site.machines.map(({ name, room }, machine) => ({
      name,
      mainThread: schedule.shareOf(machine, "main") * room.share,
    })),
    unmeasured: unmeasuredSensors(model, {
      ...aim,
      limits: [...aim.limits, { measure: "load", kind: "atMost", bound: 1 }],
    }),
    work,
  };
}
