// Generated workflows and goals for the planner, and the cost model written out plainly to judge them by.
import { COMBINES, MEASURES } from "../../src/core/behavior.ts";
import { randomInteger, seededRandom } from "../../src/core/random.ts";

export const SHAPES = ["chain", "tree", "dag", "loop"];

function inputsFor(shape, count, whole) {
  const inputs = Array.from({ length: count }, () => new Set());
  for (let node = 1; node < count; node++) {
    if (shape === "chain") inputs[node].add(node - 1);
    else if (shape === "tree") inputs[whole(node, Math.min(count - 1, node + 2))].add(node - 1);
    else
      for (let edges = whole(0, 5) ? whole(1, 3) : 0; edges > 0; edges--)
        inputs[node].add(whole(0, node - 1));
  }
  return inputs.map((set) => [...set]);
}

/** Half of the workflows have round weights, so that ties and limits met exactly are common. */
export function randomWorkflow(shape, seed, mostNodes = 6) {
  const random = seededRandom(seed);
  const whole = (least, most) => randomInteger(random, least, most);
  const oneOf = (items) => items[whole(0, items.length - 1)];
  const [isRound, isPlain] = [random() < 0.5, random() < 0.3];
  const weight = (most) => (isRound ? (whole(0, 4) * most) / 4 : random() * most);
  const curve = (width, height) => {
    let [x, y] = [weight(width / 2), weight(height)];
    return Array.from({ length: whole(2, 4) }, () => {
      const point = [x, y];
      [x, y] = [x + width / 8 + weight(width / 2), y + weight(height)];
      return point;
    });
  };
  const flow = (gain, fixed, combine) =>
    oneOf([
      () => undefined,
      () => weight(fixed),
      () => ({ gain: weight(gain), combine }),
      () => ({ gain: weight(gain), fixed: weight(fixed / 2), combine }),
      () => (combine ? { combine } : {}),
      () => ({ curve: curve(fixed, fixed / 2), combine }),
    ])();
  const cost = () =>
    oneOf([
      () => undefined,
      () => weight(20),
      () => ({ perInput: weight(2), perOutput: weight(2), fixed: weight(10) }),
      () => ({ perInput: weight(2) }),
      () => ({ curve: curve(10, 10) }),
    ])();
  const behaviorOf = (combines) => {
    const combine = (measure) => (random() < 0.05 ? oneOf(COMBINES) : combines[measure]);
    if (!isPlain) {
      const [precision, size, frequency] = [combine(0), combine(1), combine(2)];
      return {
        precision: flow(1.2, 1, precision),
        size: flow(2, 8, size),
        frequency: flow(2, 40, frequency),
        resource: cost(),
        delay: cost(),
      };
    }
    const linear = () => ({ perInput: weight(8), perOutput: weight(8), fixed: weight(8) });
    return {
      precision: 0.5 + weight(0.5),
      size: { gain: 0.2 + weight(1.8) },
      resource: linear(),
      delay: linear(),
    };
  };
  const inputs = inputsFor(shape, whole(2, mostNodes), whole);
  const nodes = {};
  for (const [index, sources] of inputs.entries()) {
    const from = Object.fromEntries(sources.map((source) => [`n${source}`, { node: `n${source}` }]));
    const loops = shape === "loop" && sources.length > 0 && random() < 0.4;
    if (loops)
      from.back = { node: `n${whole(random() < 0.9 ? index : 0, inputs.length - 1)}`, feedback: true };
    const combines = [0.5, 0.15, 0.3].map((chance) => (random() < chance ? oneOf(COMBINES) : undefined));
    const behaviors = Array.from({ length: whole(1, 3) }, () => behaviorOf(combines));
    // Most loops are damped, as most would otherwise have no fixed point.
    for (const behavior of loops && random() < 0.9 ? behaviors : []) {
      behavior.size = { gain: weight(0.2), fixed: weight(4) };
      behavior.frequency = { gain: weight(0.2), fixed: weight(20) };
    }
    const node = {
      behaviors: Object.fromEntries(behaviors.map((behavior, which) => [`b${which}`, behavior])),
    };
    if (sources.length > 0) node.from = from;
    if (Object.keys(from).length > 1 && random() < 0.6)
      Object.assign(node, { window: 10, lead: `n${oneOf(sources)}` });
    if (random() < 0.1) node.pin = oneOf(Object.keys(node.behaviors));
    nodes[`n${index}`] = node;
  }
  return JSON.parse(JSON.stringify({ nodes }));
}

/** Limits are drawn near the outcomes of random plans, so that they bind and sometimes conflict. */
export function randomGoal(definition, seed) {
  const random = seededRandom(seed + 0x5eed_000);
  const oneOf = (items) => items[randomInteger(random, 0, items.length - 1)];
  const names = Object.keys(definition.nodes);
  const goal = random() < 0.15 ? { at: [...new Set([oneOf(names), oneOf(names)])] } : {};
  const isNatural = () => random() < 0.75;
  const isGood = (measure) => measure === "precision" || measure === "frequency";
  const someMeasure = () => oneOf(random() < 0.5 ? ["precision", "delay", "resource"] : MEASURES);
  const objective = someMeasure();
  if (random() < 0.9) goal[isGood(objective) === isNatural() ? "maximize" : "minimize"] = objective;
  const somePlan = () => {
    const choice = names.map((name) => [name, oneOf(Object.keys(definition.nodes[name].behaviors))]);
    return outcomeOf({ ...definition, goal }, Object.fromEntries(choice));
  };
  for (let limits = randomInteger(random, 0, 3); limits > 0; limits--) {
    const measure = someMeasure();
    const kind = isGood(measure) === isNatural() ? "atLeast" : "atMost";
    const bound = somePlan()[measure] * oneOf([1, 1, 0.5 + random()]);
    if (bound < 1e100 && (bound === 0 || bound > 1e-20)) goal[kind] = { ...goal[kind], [measure]: bound };
  }
  return goal;
}

const sum = (values) => values.reduce((a, b) => a + b, 0);
const COMBINERS = {
  sum,
  mean: (values) => sum(values) / values.length,
  min: (values) => Math.min(...values),
  max: (values) => Math.max(...values),
  product: (values) => values.reduce((a, b) => a * b),
  lead: (values, lead) => values[lead],
};

function along(curve, x) {
  const past = curve.findIndex(([pointX], index) => index > 0 && pointX >= x);
  const [[x0, y0], [x1, y1]] = past < 0 ? curve.slice(-2) : curve.slice(past - 1);
  return Math.max(0, y0 + ((x - x0) * (y1 - y0)) / (x1 - x0));
}

function stateOf(node, rules, states) {
  const edges = Object.entries(node.from ?? {}).filter(([, edge]) => states[edge.node]);
  const inputs = edges.map(([, edge]) => states[edge.node]);
  const lead = Math.max(
    0,
    edges.findIndex(([name]) => name === node.lead),
  );
  const state = {};
  const given = {};
  const defaults = { precision: "mean", size: "sum", frequency: node.window ? "lead" : "sum" };
  for (const [measure, combine] of Object.entries(defaults)) {
    let rule = rules[measure] ?? { gain: 1 };
    if (typeof rule === "number") rule = measure === "precision" ? { gain: rule } : { fixed: rule };
    if (Object.keys(rule).join() === "combine") rule = { ...rule, gain: 1 };
    const values = inputs.map((input) => input[measure]);
    given[measure] = inputs.length > 0 ? COMBINERS[rule.combine ?? combine](values, lead) : 1;
    state[measure] = rule.curve
      ? along(rule.curve, given[measure])
      : (rule.gain ?? 0) * given[measure] + (rule.fixed ?? 0);
  }
  state.precision = Math.min(1, state.precision);
  const inSize = sum(inputs.map((input) => input.size));
  for (const measure of ["resource", "delay"]) {
    const rule = typeof rules[measure] === "number" ? { fixed: rules[measure] } : (rules[measure] ?? {});
    const { perInput = 0, perOutput = 0, fixed = 0, curve } = rule;
    state[measure] = curve ? along(curve, inSize) : perInput * inSize + perOutput * state.size + fixed;
  }
  state.delay += Math.max(
    0,
    ...edges.filter(([, edge]) => !edge.feedback).map(([, edge]) => states[edge.node].delay),
  );
  state.load = (state.resource * (inputs.length > 0 ? given : state).frequency) / 1000;
  return state;
}

/** The outcome of the plan that `behaviors` names, for definitions in the generated form. */
export function outcomeOf({ nodes, goal }, behaviors) {
  const edges = Object.values(nodes).flatMap((node) => Object.values(node.from ?? {}));
  const states = {};
  for (let turn = 0, before = ""; turn < 5_000 && before !== JSON.stringify(states); turn++) {
    before = JSON.stringify(states);
    for (const [name, node] of Object.entries(nodes))
      states[name] = stateOf(node, node.behaviors[behaviors[name]], states);
  }
  const unread = (among) => Object.keys(nodes).filter((name) => !among.some((edge) => edge.node === name));
  const names =
    goal?.at ?? (unread(edges).length > 0 ? unread(edges) : unread(edges.filter((edge) => !edge.feedback)));
  const over = (measure) => names.map((name) => states[name][measure]);
  return {
    precision: Math.min(...over("precision")),
    frequency: Math.min(...over("frequency")),
    delay: Math.max(...over("delay")),
    size: Math.max(...over("size")),
    resource: sum(Object.values(states).map((state) => state.resource)),
    load: sum(Object.values(states).map((state) => state.load)),
  };
}
