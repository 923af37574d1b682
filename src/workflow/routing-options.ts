import type { ParamSpecs } from "../core/params.ts";
import type { Routing } from "./graph.ts";

const hold = {
  type: "duration",
  default: "10s",
  summary: "How long a sender keeps an object while no instance of the node can be reached",
} as const;

const DANS_OPTIONS = {
  range: {
    type: "choice",
    choices: ["steady", "incremental", "decremental"],
    default: "steady",
    summary: "How a sender chooses the number of grid tracks to search",
  },
  step: {
    type: "choice",
    choices: ["linear", "exponential"],
    default: "linear",
    summary: "How an incremental or decremental range changes",
  },
  reuse: {
    type: "boolean",
    default: false,
    summary: "Stay with an instance once it is found, in place of a search for each object",
  },
  prune: {
    type: "duration",
    summary: "Pass over instances that are further from the sender than this one-way delay",
  },
} as const;

/** What `routing: { scheme, … }` takes beside the scheme. */
export const ROUTING_OPTIONS = {
  pinned: { hold },
  spread: { hold },
  "dans-ttl": {
    ...DANS_OPTIONS,
    search: {
      type: "duration",
      default: "1s",
      summary: "A bound on the time that a search takes, which is added to the life of a marker",
    },
  },
  "dans-basic": DANS_OPTIONS,
} as const satisfies Record<Routing["scheme"], ParamSpecs>;
