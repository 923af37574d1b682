// Other ways to place a workflow, to set beside the planner. Each gives `{ ranks, places }`.
import { loadSource } from "../load-source.mjs";
import { mean } from "../measure.mjs";

export const source = await loadSource(
  "src/planner/placement/plan.ts",
  "test/support/placement-cases.ts",
  "test/support/simulated-mesh.ts",
);
const { costOf, flowOf, placesFor, planOnMachines } = source;

const FULL_LOAD = 0.75;
const LEAST_RELIEF = 0.15;
const LEAST_SAVING = 0.3;

export function planned({ workflow, site }) {
  const { nodes } = planOnMachines(workflow, site);
  return {
    ranks: nodes.map(({ behavior }) => Number(behavior.slice(1))),
    places: nodes.map(({ machine, thread }) => ({ machine: Number(machine.slice(1)), thread })),
  };
}

/** The planner chooses the behaviors for these machines, so that only the placement is compared. */
function withBestBehaviors(example, machines) {
  const nodes = example.workflow.nodes.map((node, index) => ({ ...node, where: `m${machines[index]}` }));
  return planned({ ...example, workflow: { ...example.workflow, nodes } });
}

export function roundRobin(example) {
  let turn = 0;
  const next = ({ where }) => (where ? Number(where.slice(1)) : turn++ % example.site.machines.length);
  return withBestBehaviors(example, example.tasks.map(next));
}

/** As in 0.1.0: a node starts beside its input, and leaves a full peer for one with room, or any for a faster one. */
export function firstRelease(example) {
  const { tasks, site } = example;
  const machines = [];
  for (const { where, inputs } of tasks) machines.push(where ? Number(where.slice(1)) : machines[inputs[0]]);
  const speedOf = (machine) => site.machines[machine].speed;
  let plan = withBestBehaviors(example, machines);
  for (let round = 0, hasMoved = true; hasMoved && round < 4; round++) {
    const { flow } = flowOf(example, plan.ranks);
    const loadOf = ({ index, ms, hertz }) => (ms * hertz) / 1_000 / speedOf(machines[index]);
    const loadOn = (peer) =>
      flow.reduce((sum, task) => sum + (machines[task.index] === peer ? loadOf(task) : 0), 0);
    const isReduced = plan.ranks.some((rank) => rank > 0);
    hasMoved = false;
    for (const task of flow
      .filter(({ index }) => !tasks[index].where)
      .sort((a, b) => loadOf(b) - loadOf(a))) {
      const here = machines[task.index];
      const [load, own] = [loadOn(here), loadOf(task)];
      const relieves = (peer) =>
        load >= FULL_LOAD &&
        Math.min(own, load - own) >= LEAST_RELIEF &&
        loadOn(peer) + own <= load - LEAST_RELIEF;
      const isFaster = (peer) => {
        const saving = 1 - speedOf(here) / speedOf(peer);
        const { ms, msPerByte } = site.links[here][peer];
        const savedMs = (saving * task.ms * 3 ** plan.ranks[task.index]) / speedOf(here);
        return (
          isReduced && saving >= LEAST_SAVING && savedMs >= 2 * ms + msPerByte * flow[task.inputs[0]].bytes
        );
      };
      const peers = [...site.machines.keys()].filter((peer) => peer !== here);
      const to = peers.find(relieves) ?? peers.find((peer) => isFaster(peer) && loadOn(peer) < FULL_LOAD);
      if (to !== undefined) [machines[task.index], hasMoved] = [to, true];
    }
    if (hasMoved) plan = withBestBehaviors(example, machines);
  }
  return plan;
}

/**
 * After VideoEdge (Hung et al., 2018). Each task starts with the behavior and place of least dominant demand, which
 * is the largest share that it leaves any resource with. It then takes the change with most accuracy for each unit of
 * added dominant demand, while one fits. The delay goal counts as one more resource.
 */
export function videoEdge(example) {
  const { tasks, site, limitMs } = example;
  const options = tasks.map((task) => placesFor(task, site));
  const ranks = tasks.map((task) => task.options.length - 1);
  const places = options.map(([first]) => first);
  const demandOf = (flow, where) => {
    const { delayMs, utilization, isMet } = costOf(example, flow, where);
    return { isMet, dominant: Math.max(utilization / 0.85, delayMs / limitMs) };
  };
  let flow = flowOf(example, ranks);
  for (const index of tasks.keys()) {
    const placed = {
      ...flow,
      turns: flow.turns.filter((task) => task.index <= index),
      ends: [flow.flow[index]],
    };
    const dominantAt = (place) => demandOf(placed, places.with(index, place)).dominant;
    const shareAt = ({ machine }) => flow.flow[index].ms / site.machines[machine].speed;
    places[index] = options[index].toSorted(
      (a, b) => dominantAt(a) - dominantAt(b) || shareAt(a) - shareAt(b),
    )[0];
  }
  // This favours the worst result more than the mean does, since the goal is the least precision.
  const accuracyOf = ({ ends }) => mean(ends, ({ precision }) => -(precision ** -4));
  for (;;) {
    const before = demandOf(flow, places);
    let best;
    for (const index of tasks.keys()) {
      for (let rank = before.isMet ? 0 : ranks[index]; rank <= ranks[index] - Number(before.isMet); rank++) {
        const next = flowOf(example, ranks.with(index, rank));
        for (const place of options[index]) {
          const { isMet, dominant } = demandOf(next, places.with(index, place));
          const efficiency = before.isMet
            ? Number(isMet) *
              ((accuracyOf(next) - accuracyOf(flow)) / Math.max(1e-3, dominant - before.dominant))
            : before.dominant - dominant;
          if (efficiency > (best?.efficiency ?? 1e-9)) best = { efficiency, index, rank, place, next };
        }
      }
    }
    if (!best) return { ranks, places };
    [ranks[best.index], places[best.index], flow] = [best.rank, best.place, best.next];
  }
}
