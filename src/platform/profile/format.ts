import { z } from "zod";

export const PROFILE_VERSION = 1;

const weight = z.number().nonnegative();
const line = z.object({ gain: weight, fixed: weight });
const cost = z.object({ perInput: weight, fixed: weight });

const behavior = z.object({
  /** Absent on the one behavior of a node that declares none. */
  name: z.string().optional(),
  /** Calls that were timed, or objects that a sensor emitted. */
  samples: weight,
  /** With the node's best behavior, on the same input. */
  agreement: weight.max(1).optional(),
  size: line.optional(),
  frequency: line.optional(),
  delay: cost.optional(),
  resource: cost.optional(),
  /** The median time of a call, and the median size of a result, on the largest input. */
  typical: z.object({ ms: weight.optional(), bytes: weight.optional() }),
  /** The median miss of the fitted rule on single samples, as a share. */
  error: z.object({ delay: weight.optional(), size: weight.optional() }),
});

const node = z.object({
  name: z.string(),
  /** Of the operator and its parameters, which may hold secrets and so are not kept. */
  fingerprint: z.string(),
  /** Whether its calls leave the main thread free. */
  worksApart: z.boolean(),
  behaviors: z.array(behavior),
});

const profile = z.object({
  machine: z.string(),
  measuredAt: z.string(),
  nodes: z.array(node),
  /** The median delay of results, from the operators' time. Absent where the input was not timed. */
  delay: line.extend({ error: weight }).optional(),
});

export const PROFILE_FILE = z.object({ version: z.literal(PROFILE_VERSION), profiles: z.array(profile) });

export type Line = z.infer<typeof line>;
export type BehaviorProfile = z.infer<typeof behavior>;
export type NodeProfile = z.infer<typeof node>;
export type Profile = z.infer<typeof profile>;
