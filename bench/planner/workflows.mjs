// Seeded workflows with the weight ranges of the qStream paper's section 4.
import { randomInteger, seededRandom } from "./planner.mjs";

const SENSORS = 3;
const FUSION_SHARE = 0.4;

function addTree(inputs, whole) {
  for (let node = inputs.length - 2; node >= 0; node--) {
    let reader;
    do reader = whole(node + 1, inputs.length - 1);
    while (inputs[reader].size >= 2);
    inputs[reader].add(node);
  }
}

function addReaders(inputs, whole, reach) {
  for (let node = SENSORS; node < inputs.length; node++) {
    const edges = whole(1, 100) <= 100 * FUSION_SHARE ? 2 : 1;
    for (let edge = 0; edge < edges; edge++) inputs[node].add(whole(Math.max(0, node - reach), node - 1));
  }
}

/** Each fills in the set of inputs of every node. */
const SHAPES = {
  chain(inputs) {
    for (let node = 1; node < inputs.length; node++) inputs[node].add(node - 1);
  },
  /** Each node feeds a random later one, which has at most two inputs. */
  tree: addTree,
  /** A tree with five more edges, each of which makes a node shared. */
  shared(inputs, whole) {
    addTree(inputs, whole);
    for (let added = 0; added < 5; ) {
      const node = whole(0, inputs.length - 2);
      const reader = inputs[whole(node + 1, inputs.length - 1)];
      if (reader.size > 0 && reader.size < 3 && !reader.has(node)) added += Number(Boolean(reader.add(node)));
    }
  },
  /** Each node reads one or two of any before it, which leaves about ten actuators. */
  wide: (inputs, whole) => addReaders(inputs, whole, Infinity),
  /** Each node reads one or two of the four before it, and all lead to one actuator. */
  deep(inputs, whole) {
    addReaders(inputs, whole, 4);
    for (let node = 0; node < inputs.length - 1; node++) {
      if (inputs.some((sources) => sources.has(node))) continue;
      inputs[whole(Math.max(SENSORS, node + 1), Math.min(inputs.length - 1, node + 4))].add(node);
    }
  },
};

/**
 * With `costly`, a node's weights are sorted together, so that higher precision always means a larger size, more
 * delay and more resource. With `flat`, costs are fixed and do not depend on size.
 */
export function generate({ shape = "chain", count, behaviors = 4, seed, costly = false, flat = false }) {
  const random = seededRandom(seed);
  const inputs = Array.from({ length: count }, () => new Set());
  SHAPES[shape](inputs, (least, most) => randomInteger(random, least, most));
  const weights = (least, most) => {
    const drawn = Array.from({ length: behaviors }, () => least + random() * (most - least));
    return costly ? drawn.sort((a, b) => a - b) : drawn;
  };
  const costs = () => {
    const [perInput, perOutput, fixed] = [weights(1, 10), weights(1, 10), weights(1, 10)];
    return fixed.map((_, which) => ({
      perInput: flat ? 0 : perInput[which],
      perOutput: flat ? 0 : perOutput[which],
      fixed: fixed[which],
    }));
  };
  const nodes = inputs.map((sources, index) => {
    const [precision, size, resource, delay] = [weights(0.5, 1), weights(0.2, 2), costs(), costs()];
    const rules = precision.map((gain, which) => [
      `b${which}`,
      { precision: gain, size: { gain: size[which] }, resource: resource[which], delay: delay[which] },
    ]);
    const from = sources.size > 0 ? { from: [...sources].map((source) => `n${source}`) } : {};
    return [`n${index}`, { ...from, behaviors: Object.fromEntries(rules) }];
  });
  return Object.fromEntries(nodes);
}
