import { z } from "zod";

const name = z.string().max(1_024);

export const CODE_HASH = z.string().regex(/^[0-9a-f]{64}$/);

/** A module's bundle, which peers fetch by its hash, and the packages that it leaves out. Or why it has none. */
const TRAVELLING_CODE = z.union([
  z.object({ hash: CODE_HASH, needs: z.array(name) }),
  z.object({ problem: z.string() }),
]);
export type TravellingCode = z.infer<typeof TRAVELLING_CODE>;

/** All that a peer needs in order to take part in one version of a workflow. It names code, and holds none. */
export const PUBLICATION = z.object({
  name,
  version: name,
  /** Names the run that this version edits in place. Absent if it starts one, which is then named as it is. */
  run: name.optional(),
  /** How long that run's tasks get to come to rest, if not the longest `hold`. */
  patience: z.number().optional(),
  /** Equal for two versions whose recorded sensors are. */
  recorded: z.number().optional(),
  unmeasured: z.array(name).optional(),
  keptOpen: z.array(name).optional(),
  /** The nodes that the origin has added for its own use. */
  helpers: z.array(z.object({ name, inputs: z.array(z.object({ node: name, port: name })) })).optional(),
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
      code: TRAVELLING_CODE.optional(),
      /** For peers that lack the operator, which may be what declares them. */
      behaviors: z.array(name),
      /** Each behavior's cost rules as the publisher has them, so that every peer plans alike. */
      rules: z.array(z.record(z.string(), z.unknown())).optional(),
      planned: name.optional(),
      usesTimers: z.boolean().optional(),
      /** Stays with the peer that runs the workflow. */
      isKept: z.boolean(),
    }),
  ),
});
export type Publication = z.infer<typeof PUBLICATION>;

export function runIdOf({ run, version }: Publication): string {
  return run ?? version;
}

/** A version only ever moves along this list. */
const PHASES = ["running", "finished", "stopped"] as const;
export type Phase = (typeof PHASES)[number];

export const ENTRY_STATUS = z.object({ name, serial: z.int(), version: name, phase: z.enum(PHASES) });
type EntryStatus = z.infer<typeof ENTRY_STATUS>;

/** What is known of a deployed name. One that has ended is kept, so that no peer can bring it back. */
export const ENTRY = ENTRY_STATUS.extend({ publication: PUBLICATION.optional() }).refine(
  ({ name, version, phase, publication }) =>
    phase !== "running" || (publication?.name === name && publication.version === version),
);
export type Entry = z.infer<typeof ENTRY>;

/** A total order, so that peers agree whichever way news reaches them. */
export function supersedes(status: EntryStatus, other: EntryStatus | undefined): boolean {
  if (!other) return true;
  if (status.serial !== other.serial) return status.serial > other.serial;
  if (status.version !== other.version) return status.version > other.version;
  return PHASES.indexOf(status.phase) > PHASES.indexOf(other.phase);
}

export function statusOf({ name, serial, version, phase }: EntryStatus): EntryStatus {
  return { name, serial, version, phase };
}
