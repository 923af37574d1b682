import { defineOperator, LATENESS_PARAM, type Operator } from "../core/operator.ts";

export const input: Operator = defineOperator({
  name: "input",
  role: "sensor",
  summary: "Takes the objects that a program pushes in through the library.",
  description:
    "A program gets the node by `run.input(name)`. The run goes on until it ends the input or stops.",
  example: { live: false },
  params: {
    live: {
      type: "boolean",
      default: true,
      summary:
        "If false, each object must come with its time, in order, and the result is that of recorded input.",
    },
    stamped: {
      type: "boolean",
      default: false,
      summary: "Whether live objects come with times from a clock other than this machine's.",
    },
    lateness: LATENESS_PARAM,
  },
  timing: ({ live, stamped }) => (live ? (stamped ? "stamped" : "arrival") : "driven"),
  // The program emits through the engine, so there is nothing to open.
  listen: () => {},
});
