import { z } from "zod";

const name = z.string().max(1_024);

/** All that a peer needs in order to take part in one version of a workflow. It holds no code. */
export const PUBLICATION = z.object({
  name,
  version: name,
  /** As written, with `${NAME}` unexpanded. Each peer checks it for itself. */
  definition: z.unknown(),
  mode: z.enum(["recorded", "paced", "live"]),
  pace: z.number().positive().optional(),
  adapts: z.boolean().optional(),
  nodes: z.array(
    z.object({
      name,
      pool: z.string(),
      /** The content hash of a user's module. */
      module: name.optional(),
      /** For peers that lack the operator, which may be what declares them. */
      behaviors: z.array(name),
      /** Each behavior's cost rules as the publisher has them, so that every peer plans alike. */
      rules: z.array(z.record(z.string(), z.unknown())).optional(),
      planned: name.optional(),
      /** Stays with the peer that runs the workflow. */
      isKept: z.boolean(),
    }),
  ),
});
export type Publication = z.infer<typeof PUBLICATION>;

/** A version only ever moves along this list. */
const PHASES = ["running", "finished", "stopped"] as const;
export type Phase = (typeof PHASES)[number];

export const STAMP = z.object({ name, serial: z.int(), version: name, phase: z.enum(PHASES) });
export type Stamp = z.infer<typeof STAMP>;

/** What is known of a deployed name. One that has ended is kept, so that no peer can bring it back. */
export const ENTRY = STAMP.extend({ publication: PUBLICATION.optional() }).refine(
  ({ name, version, phase, publication }) =>
    phase !== "running" || (publication?.name === name && publication.version === version),
);
export type Entry = z.infer<typeof ENTRY>;

/** A total order, so that peers agree whichever way news reaches them. */
export function supersedes(stamp: Stamp, other: Stamp | undefined): boolean {
  if (!other) return true;
  if (stamp.serial !== other.serial) return stamp.serial > other.serial;
  if (stamp.version !== other.version) return stamp.version > other.version;
  return PHASES.indexOf(stamp.phase) > PHASES.indexOf(other.phase);
}

export function stampOf({ name, serial, version, phase }: Stamp): Stamp {
  return { name, serial, version, phase };
}
