import { z } from "zod";
import { SECOND } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import { ENTRY, PUBLICATION } from "../registry/entry.ts";
import { topic } from "../rpc.ts";
import type { NodeStatus } from "../run/status.ts";

/** By node. */
const REASONS = z.map(z.string(), z.string());

/** Swaps registry entries, and is answered once the asker's have been saved and, unless that is slow, acted on. */
export const SYNC = topic({
  name: "the registry",
  question: z.array(ENTRY),
  answer: z.array(ENTRY),
  patience: 15 * SECOND,
});

/** Which nodes a peer could not run, and why. It may have modules to load first. */
export const SCREEN = topic({
  name: "a new workflow",
  question: PUBLICATION,
  answer: z.object({
    refusals: REASONS,
    /** For each sensor that it could run. */
    isLive: z.map(z.string(), z.boolean()),
  }),
  patience: 10 * SECOND,
});

const WORKFLOW_REPORT = z.object({
  name: z.string(),
  run: z.string(),
  version: z.string(),
  origin: z.string().optional(),
  refusals: REASONS,
  /** The latest failure of each node here, until it runs. */
  failures: REASONS,
  nodes: z.map(z.string(), z.custom<NodeStatus>(isRecord)),
});
export type WorkflowReport = z.infer<typeof WORKFLOW_REPORT>;

const PEER_REPORT = z.object({
  host: z.string(),
  tags: z.array(z.string()),
  load: z.number(),
  cores: z.int().positive().optional(),
  workflows: z.array(WORKFLOW_REPORT),
});
export type PeerReport = z.infer<typeof PEER_REPORT>;

export const REPORT = topic({ name: "a peer", question: z.null(), answer: PEER_REPORT });

export const TIME = topic({ name: "the time", question: z.null(), answer: z.number() });

/** Has the peer that runs a version end it, as Ctrl-C would. */
export const END_RUN = topic({ name: "ending a run", question: z.string(), answer: z.boolean() });

const EDITION = z.object({ publication: PUBLICATION, serial: z.int() });

/** The version of a run that a peer has, for one that has skipped it. */
export const RUNNING = topic({ name: "a running version", question: z.string(), answer: EDITION.nullable() });

/** Asks a peer that came after a deployed version was ended to take over nodes that would else never drain. */
export const HELP_TO_DRAIN = topic({ name: "an ending version", question: EDITION, answer: z.null() });
