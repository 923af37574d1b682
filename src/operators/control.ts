import { MEASURES } from "../core/behavior.ts";
import { defineOperator, type Operator } from "../core/operator.ts";

const TARGETS = ["set", "pin", "atMost", "atLeast"] as const;

/** It only puts each value into the form of an order. The engine reads its output, and obeys. */
export const control: Operator = defineOperator({
  name: "control",
  role: "actuator",
  summary: "Changes this workflow's pins, goal or adjustable parameters while it runs.",
  description:
    "With one of its parameters, each value is the new setting. With none, each value is an order such as " +
    '`{ set: { "gain.factor": 2 }, pin: { dancer: "coarse" }, goal: { atMost: { delay: "40ms" } } }`. ' +
    "A pin of `null` lets the plan choose again. Paths, hosts and commands can never be changed.",
  example: { atMost: "delay" },
  params: {
    set: { type: "string", summary: "The adjustable parameter to change, as `NODE.PARAM`." },
    pin: { type: "string", summary: "The node whose behavior each value names." },
    atMost: { type: "choice", choices: MEASURES, summary: "The upper limit of the goal to change." },
    atLeast: { type: "choice", choices: MEASURES, summary: "The lower limit of the goal to change." },
  },
  check: (params) =>
    TARGETS.filter((target) => params[target] !== undefined)
      .slice(1)
      .map((param) => ({
        param,
        message: "A control node changes one thing.",
        hint: "Add a node for each.",
      })),
  stateless: true,
  process(value, { params }): unknown {
    const target = TARGETS.find((name) => params[name] !== undefined);
    return target ? { [target]: { [params[target] as string]: value } } : value;
  },
});
