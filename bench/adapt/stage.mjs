// The stage example at 720p, in a world whose costs and rate the benchmark changes without telling the workflow.
import { join } from "node:path";
import { loadWorkflow } from "../../dist/index.js";

export const FLOW = join(import.meta.dirname, "../../examples/stage/flow.yaml");
export const CALM = { cost: 1, fps: 30, competing: false };

export function loadStage() {
  return loadWorkflow(FLOW, { set: ["camera.width=1280", "camera.height=720"] });
}

/** Does each call's work `world.cost` times. The stage's filters keep no state. */
function slowed(operator, world) {
  const process = (value, context) => {
    for (let again = 1; again < world.cost; again++) operator.process(value, context);
    return operator.process(value, context);
  };
  return { ...operator, process };
}

function atWorldsRate(operator, world) {
  const listen = (context) =>
    operator.listen(
      Object.create(context, { params: { get: () => ({ ...context.params, fps: world.fps }) } }),
    );
  return { ...operator, listen };
}

/** `onResult` takes the monitor's place, and gets each result's header. */
export function inWorld(workflow, world, onResult) {
  const operatorOf = ({ operator }) => {
    if (operator.role === "sensor") return atWorldsRate(operator, world);
    if (operator.role === "actuator")
      return { role: "actuator", process: (_, { header }) => onResult(header) };
    return slowed(operator, world);
  };
  return { ...workflow, nodes: workflow.nodes.map((node) => ({ ...node, operator: operatorOf(node) })) };
}

export function pinned(workflow, behaviors) {
  return { ...workflow, nodes: workflow.nodes.map((node) => ({ ...node, pin: behaviors[node.name] })) };
}

/** Every node at one place in its list: 0 is the best, -1 the cheapest. */
export function planAt({ nodes }, place) {
  const varied = nodes.filter(({ behaviors }) => behaviors.length > 1);
  return Object.fromEntries(varied.map(({ name, behaviors }) => [name, behaviors.at(place).name]));
}

export function everyPlan({ nodes }) {
  return nodes
    .filter(({ behaviors }) => behaviors.length > 1)
    .reduce(
      (plans, { name, behaviors }) =>
        plans.flatMap((plan) => behaviors.map((one) => ({ ...plan, [name]: one.name }))),
      [{}],
    );
}
