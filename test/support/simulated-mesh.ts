import { describeRun } from "../../src/cluster/run/describe.ts";
import { mixHash } from "../../src/core/hash.ts";
import { MILLISECOND, SECOND } from "../../src/core/time.ts";
import { SimulatedNetwork } from "../../src/simulator/network.ts";
import { lan } from "../../src/simulator/topology.ts";
import { SimulatedMesh, SimulatedWorkflow } from "../../src/simulator/workflow/simulated-workflow.ts";
import { liveSensor, recordedSensor } from "../../src/simulator/workflow/stand-ins.ts";
import { checkWorkflow, findAmong } from "../../src/workflow/check.ts";

const OPERATORS = {
  collect: { role: "actuator", process: () => {} },
  same: { stateless: true, process: (value) => value },
  count: {
    process(_value, { state }) {
      state.count = (state.count ?? 0) + 1;
      return state.count;
    },
  },
  chain: {
    process(value, { state }) {
      state.sum = mixHash(state.sum ?? 0, typeof value === "number" ? value : mixHash(value.a, value.b));
      return state.sum;
    },
  },
};

export function upTo(count) {
  return Array.from({ length: count }, (_, index) => index + 1);
}

/** The values 1, 2, 3 and so on, evenly spaced. */
export function rows(
  count,
  { start = 2 * SECOND, period = 20 * MILLISECOND, value = (number) => number } = {},
) {
  return upTo(count).map((number) => ({ time: start + (number - 1) * period, value: value(number) }));
}

/** A simulated mesh, with what the routing tests ask of it. Peers go by their numbers. */
export function simulatedMesh(size, { seed = 1, topology = lan(), stabilise, ...options } = {}) {
  const network = new SimulatedNetwork({ seed, topology, stabilise });
  const peers = network.peers;
  network.populate(size);
  const mesh = new SimulatedMesh(network, options);
  const runs = [];
  return {
    network,
    mesh,
    peers,
    at: (time, act) => network.clock.at(time, act),
    until: (time) => {
      network.clock.at(time, () => {});
      return mesh.runUntil(() => false, time);
    },
    finish: (run, limit = 120 * SECOND) => mesh.runUntil(() => run.finished, limit),
    events: (type) => mesh.events.filter((event) => event.type === type),
    moves: () =>
      mesh.events.filter(
        ({ type, generation, peer, on }) => type === "placed" && generation > 1 && peer === on.id,
      ),
    statusOn: (number, node) => describeRun(runs[0].shares.get(peers[number])).nodes[node],

    /** A node's `live` or `recorded` gives its rows, `on` the peers that fit it, and `use` may be an operator. */
    start(written, { name = "flow", origin, keeps = [], hosts = peers, pace, goal, keepsActuators } = {}) {
      const operators = new Map(Object.entries(OPERATORS));
      const nodes = {};
      for (const [node, { live, recorded, on, ...rest }] of Object.entries(written)) {
        const own = live ? liveSensor(live, network.clock) : recorded ? recordedSensor(recorded) : rest.use;
        if (typeof own === "object") operators.set(node, own);
        nodes[node] = typeof own === "object" ? { ...rest, use: node } : rest;
      }
      const workflow = checkWorkflow(
        { name, goal, nodes },
        { findOperator: (use) => findAmong(operators, use) },
      );
      const run = new SimulatedWorkflow(mesh, {
        workflow,
        pace,
        adapts: true,
        keepsActuators,
        fits: (peer, node) => written[node.name].on?.includes(peers.indexOf(peer)) ?? true,
        origin: origin === undefined ? undefined : { peer: peers[origin], nodes: keeps },
      });
      runs.push(run);
      run.startOn(hosts);
      return Object.assign(run, {
        values: (actuator = "out") => run.arrivals.get(actuator).map(({ value }) => value),
      });
    },
  };
}

export function longestPause(arrivals) {
  return Math.max(...arrivals.slice(1).map(({ at }, index) => at - arrivals[index].at));
}
