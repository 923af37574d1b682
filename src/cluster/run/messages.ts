import { z } from "zod";
import { isRecord } from "../../core/value-path.ts";
import type { Decision, Decisions } from "../../engine/run/run-state.ts";
import type { KeyChanges } from "../../engine/task/key-changes.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Lane, PeerId } from "../substrate.ts";

const count = z.int().nonnegative();
/** A time, or the infinity that stands for none. */
const bound = z.custom<number>((value) => typeof value === "number" && !Number.isNaN(value));
const peer = z.string().max(256);
/** Checked as a whole, because a copy member by member would be most of a hop's cost. */
const list = z.custom<readonly unknown[]>(Array.isArray);
const numbers = z.custom<Float64Array>((value) => value instanceof Float64Array);

const quality = z.object({
  precision: bound,
  size: bound,
  delayMs: bound,
  resource: bound,
  memberPrecision: z.record(z.string(), bound).optional(),
});
export const STAMP = z.object({ node: z.string(), id: z.number(), time: z.number(), leftAt: z.number() });

/** Objects in columns. `batch.ts` has the layout. */
const batch = z.object({
  numbers,
  values: list,
  texts: z.array(z.string()),
  qualities: z.array(quality),
  traces: z.array(z.object({ at: count, stamps: z.array(STAMP) })),
});

/** What came of one call: results with their ports, the reasons for any drops, and the time that it took. */
const outcome = z.object({
  batch,
  ports: z.array(z.string()),
  drops: z.array(z.string()),
  busy: z.number().nonnegative(),
});

/** Names an object that DANS routes: by its input, its sender's epoch, and its place in that stream. */
const receipt = z.object({ input: count, stream: count, position: count });

/** An object on its way to a DANS instance, which sends the results to `collector`. */
export const CARRIED = z.object({ receipt, collector: peer, batch });

const name = z.string();
const owner = z.object({
  node: name,
  epoch: count,
  peer,
  state: z.enum(["held", "vacated", "done"]),
  readyFor: count,
});

const DECISION_VALUES: { readonly [Kind in keyof Decisions]: z.ZodType<Decisions[Kind]> } = {
  order: z.object({ order: z.unknown(), from: name }),
  gauged: z.object({ size: z.number().optional(), frequency: z.number().optional() }),
  plan: z.object({ behaviors: z.record(name, name), reason: z.string(), basis: z.number() }),
  onWorker: z.boolean(),
  strained: z.literal(true),
  readers: z.array(name),
  inForce: z.literal(true),
  withdrawn: z.literal(true),
  working: z.literal(true),
  sole: z.boolean(),
  ending: z.literal(true),
  saver: z.boolean(),
  failure: z.object({ node: name, message: z.string(), isMistake: z.boolean() }),
  trial: z.object({
    epoch: count,
    operator: z.number(),
    lostOwner: peer,
    isUnderWay: z.boolean(),
    confirmed: peer.optional(),
  }),
  timekeeper: peer,
  wallOffset: z.number(),
  keeper: z.boolean(),
  gaps: z.array(z.object({ from: z.union([z.number(), z.undefined()]), to: z.number() })),
};
const decision = z
  .object({
    kind: z.enum(Object.keys(DECISION_VALUES) as (keyof Decisions)[]),
    subject: name,
    serial: count,
    count,
    by: peer,
    value: z.unknown(),
  })
  .refine(({ kind, value }) => DECISION_VALUES[kind]?.safeParse(value).success) as z.ZodType<Decision>;

const tally = z.record(z.string(), z.number());
const counts = z.object({
  received: z.number(),
  emitted: z.number(),
  filtered: z.number(),
  ports: tally,
  dropped: tally,
});

export const KEY_RECORDS = z.custom<KeyRecord[]>(
  (records) => Array.isArray(records) && records.every((record) => isRecord(record?.header)),
);
export const KEY_CHANGES: z.ZodType<KeyChanges> = z.object({
  serial: count,
  records: KEY_RECORDS,
  removed: z.array(z.union([z.string(), z.undefined()])),
  isWhole: z.boolean(),
});

/** A stretch of a live sensor's objects, which its owner numbers from 0. */
const log = z.object({
  epoch: count,
  from: count,
  /** No node needs the objects before this one again. */
  floor: count,
  batch,
  ports: z.array(name),
  /** As they were after the last object, at the workflow's time `at`. */
  counts,
  memory: z.object({ state: z.unknown(), position: z.unknown() }),
  at: z.number(),
  /** The version's serial, and a hash of the sensor's operator and parameters in it. */
  version: count,
  operator: z.number(),
});

const checkpoint = z.object({
  epoch: count,
  serial: count,
  finished: z.boolean(),
  /** The version's serial, and hashes of the operator and the inputs that the node had in it. */
  made: z.object({ version: count, operator: z.number(), wiring: z.number() }),
  inputs: z.array(
    z.object({
      key: name,
      stream: count,
      since: bound,
      position: count,
      delivered: count,
      progress: bound,
      newest: bound,
      ended: z.boolean(),
      ids: numbers,
      last: z.tuple([bound, z.number()]),
    }),
  ),
  outputs: z.array(z.object({ key: name, progress: bound, kept: batch.optional() })),
  task: z.unknown(),
  /** Objects that it had taken, and was about to act on at most once. */
  atRisk: count,
});

export const MOST_CALLS_REPORTED = 16;
const span = z.number().nonnegative();

/** What a node has lately cost its owner. */
const costs = z.object({
  node: name,
  epoch: count,
  offered: count,
  thread: z.enum(["main", "worker", "apart"]),
  width: z.number().positive(),
  mayMove: z.boolean(),
  mayChangeThread: z.boolean(),
  isInputPlain: z.boolean(),
  inputBytes: span.optional(),
  linkMs: span,
  calls: z
    .array(z.object({ behavior: z.int(), busy: span, delay: span, age: span }))
    .max(MOST_CALLS_REPORTED),
});

/** What a peer has for this run. */
const machine = z.object({
  cores: z.int().positive(),
  room: z.object({ share: z.number().positive(), turnMs: bound.refine((ms) => ms >= 0), waitMs: span }),
});

/** `run` names a run through all its edits, and `version` is the serial of the one that the sender runs. */
const ofRun = { run: count, version: count };
const about = { ...ofRun, node: name };
/** `stream` and `target` are the epochs of the channel's sender and receiver. `since` is when the sender opened it. */
const channel = {
  ...about,
  input: count,
  stream: count,
  since: bound,
  target: count,
  serial: count,
  progress: bound,
};

export const SCHEMAS = {
  "route.ping": z.object({ sentAt: z.number() }),
  "route.pong": z.object({
    sentAt: z.number(),
    answeredAt: z.number(),
    longestCall: z.number().nonnegative(),
    /** Whether it is a ping as well, sent at `answeredAt`. */
    isPing: z.boolean(),
  }),
  "route.table": z.object({
    ...ofRun,
    owners: z.array(owner),
    decisions: z.array(decision),
    /** Stands for the owners and decisions, which are then left out. */
    digest: z.number().optional(),
    wantsAnswer: z.boolean(),
    /** The nodes that the sender would take on. */
    offers: z.array(name),
    standsBy: z.array(name),
    hears: z.array(peer),
    load: z.number(),
    /** The workflow's time less the sender's own. */
    skew: z.number(),
  }),
  "route.data": z.object({
    ...channel,
    /** The position of the batch's first entry. */
    from: count,
    /** Nothing before this is kept. The sender has counted as lost what lies from `countedFrom` to here. */
    head: count,
    countedFrom: count,
    /** Nothing before this will be made again, by any owner of the sender. */
    floor: count,
    /** The entries before this come from a sensor's log, and its last owner may have sent them. */
    replayed: count,
    /** The sender would like a checkpoint as soon as this much is consumed. */
    wanted: count,
    /** Asks for an ack at once. */
    poll: z.boolean(),
    /** Asks for one when the batch has been consumed. */
    confirm: z.boolean(),
    batch: batch.optional(),
  }),
  "route.ack": z.object({
    ...channel,
    received: count,
    consumed: count,
    committed: count,
    /** The progress that the receiver waits for. */
    needed: bound,
    gap: z.boolean(),
  }),
  /** It has a checkpoint only if `keys` is whole. */
  "route.store": z.object({
    ...about,
    epoch: count,
    serial: count,
    keys: KEY_CHANGES,
    checkpoint: checkpoint.optional(),
  }),
  "route.stored": z.object({ ...about, epoch: count, serial: count, lacksKeys: z.boolean() }),
  "route.log": z.object({ ...about, log }),
  /** The keeper has the objects before `to`. */
  "route.logged": z.object({ ...about, epoch: count, to: count }),
  /** Keys come in slices, and `from` is the first one wanted. */
  "route.recall": z.object({ ...about, epoch: count, from: count }),
  "route.recalled": z.object({
    ...about,
    epoch: count,
    from: count,
    checkpoint: checkpoint.optional(),
    keys: KEY_RECORDS,
    isLast: z.boolean(),
    log: log.optional(),
    /** Those of the sensors that the node reads. */
    inputLogs: z.array(z.tuple([name, log])).optional(),
  }),
  "route.reached": z.object({ ...about, time: bound, exhausted: z.boolean(), wantsAnswer: z.boolean() }),
  /** `copy` says which of a parallel node's copies is meant. */
  "route.call": z.object({
    ...about,
    epoch: count,
    copy: count.optional(),
    call: count,
    behavior: count,
    batch,
  }),
  "route.result": z.object({
    ...about,
    epoch: count,
    copy: count.optional(),
    call: count,
    /** Answers a copy's call that came again while it was still being made. */
    isUnderWay: z.literal(true).optional(),
    /** Absent where the peer will not take the call. */
    outcome: outcome.optional(),
  }),
  "route.costs": z.object({ ...ofRun, machine, nodes: z.array(costs) }),
  "route.shed": z.object({ ...ofRun, longestWait: span }),
  "route.survey": z.object(ofRun),
  /** `others` are the members that the sender knows of its own nodes' pools. */
  "route.surveyed": z.object({ ...ofRun, machine, offers: z.array(name), others: z.array(peer) }),
  /** What came of the objects in `receipts`. It has no outcome where the instance had no room for them. */
  "route.loose": z.object({ ...about, receipts: z.array(receipt), outcome: outcome.optional() }),
  "route.collected": z.object({ ...about, receipt }),
};

export type MessageType = keyof typeof SCHEMAS;
export type Body<Type extends MessageType> = z.infer<(typeof SCHEMAS)[Type]>;
export type RunMessageType = Exclude<MessageType, "route.ping" | "route.pong">;

export type PackedBatch = z.infer<typeof batch>;
export type PackedOutcome = z.infer<typeof outcome>;
export type Carried = z.infer<typeof CARRIED>;
export type Log = Readonly<z.infer<typeof log>>;
export type Checkpoint = Readonly<z.infer<typeof checkpoint>>;

/** Sends a message about the workflow in hand. */
export type Post = <Type extends RunMessageType>(
  to: PeerId,
  type: Type,
  body: Omit<Body<Type>, "run" | "version">,
) => void;

const BULKY: ReadonlySet<MessageType> = new Set([
  "route.data",
  "route.store",
  "route.log",
  "route.recalled",
  "route.call",
  "route.result",
  "route.loose",
]);

export function laneOf(type: MessageType): Lane {
  return BULKY.has(type) ? "data" : "control";
}
