import type { Rules } from "../../core/behavior.ts";
import { hashText } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import type { Behaviors } from "./version.ts";

const TIE_BREAKS = 2 ** 28;
/** A peer has a new id at each start, so only this many of those that have gone are remembered for each kind. */
const MOST_GONE = 32;
const STATE_ORDER = { held: 0, vacated: 1, done: 2 } as const;

/** Which peer runs a node. */
export interface Owner {
  readonly node: string;
  /** Rises with each change of peer. */
  readonly epoch: number;
  readonly peer: string;
  /** `done`: its input has ended, and all that came of that has been delivered. */
  readonly state: keyof typeof STATE_ORDER;
  /** The serial of the newest version that its task runs, or has come to rest for. */
  readonly readyFor: number;
}

/** What a run has decided besides its owners, by kind. */
export interface Decisions {
  /** One part of a `control` order. The subject is what it changes. */
  readonly order: { readonly order: unknown; readonly from: string };
  /** The measured rate and size of the sensor that is the subject. */
  readonly gauged: Rules;
  /** `basis` tells which orders and measurements it was made from. */
  readonly plan: { readonly behaviors: Behaviors; readonly reason: string; readonly basis: number };
  /** Whether the plan gives the node that is the subject a worker thread. */
  readonly onWorker: boolean;
  /** A peer has run out of room, so nodes are timed and placed even if there is no goal. */
  readonly strained: true;
  /** The outputs of movable nodes that the origin subscribes to, as `NODE.PORT`. */
  readonly readers: readonly string[];
  /** The version with this decision's serial has taken over, or never will. */
  readonly inForce: true;
  readonly withdrawn: true;
  /** While that version waits to take over, a node is still working through its input. */
  readonly working: true;
  /** The sensors take no more input. */
  readonly ending: true;
  /** Whether the peer that is the subject saves the nodes' state. */
  readonly saver: boolean;
  readonly failure: { readonly node: string; readonly message: string; readonly isMistake: boolean };
  /** Whether the peer that is the subject holds checkpoints or sensors' logs for others. */
  readonly keeper: boolean;
  /** Whether the sensor or actuator that is the subject has no fit peer but its owner. */
  readonly sole: boolean;
  /** The latest spans of time in which no peer listened to the sensor that is the subject. */
  readonly gaps: readonly { readonly from: Micros | undefined; readonly to: Micros }[];
  /** The subject is a node whose last owner was lost. Its new one is making calls that may have caused that. */
  readonly trial: {
    readonly epoch: number;
    readonly operator: number;
    readonly lostOwner: string;
    readonly isUnderWay: boolean;
    /** The second owner that was lost, once the node has failed in a process of its own too. */
    readonly confirmed?: string;
  };
  /** The peer whose clock stamps live objects, where there is no origin. */
  readonly timekeeper: string;
  /** The wall clock less the workflow's, in microseconds, once the timekeeper's has been set. */
  readonly wallOffset: number;
}

export interface Decision<Kind extends keyof Decisions = keyof Decisions> {
  readonly kind: Kind;
  readonly subject: string;
  /** Of the version that it belongs to, or 0 if it outlasts edits. */
  readonly serial: number;
  /** Above that of every decision that its maker knew. */
  readonly count: number;
  readonly by: string;
  readonly value: Decisions[Kind];
}

export interface StateContents {
  readonly owners: Owner[];
  readonly decisions: Decision[];
}

export interface StateListener {
  onOwner(owner: Owner, former: Owner | undefined): void;
  onDecision(decision: Decision): void;
}

/**
 * The epoch that follows `previous`. Peers that name the same successor make the same epoch, and where they
 * name different ones, the same one wins everywhere: a `favoured` one first.
 */
export function nextEpoch(previous: number | undefined, peer: string, favoured = false): number {
  const tieBreak = (hashText(peer) % (TIE_BREAKS / 2)) + (favoured ? TIE_BREAKS / 2 : 0);
  return (generationOf(previous ?? 0) + 1) * TIE_BREAKS + tieBreak;
}

/** 1 for a node's first owner, 2 for its second, and so on. */
export function generationOf(epoch: number): number {
  return Math.floor(epoch / TIE_BREAKS);
}

function isLaterOwner(owner: Owner, other: Owner | undefined): boolean {
  if (!other) return true;
  const { epoch, state, readyFor } = other;
  return (
    (owner.epoch - epoch || STATE_ORDER[owner.state] - STATE_ORDER[state] || owner.readyFor - readyFor) > 0
  );
}

function isLaterDecision(decision: Decision, other: Decision | undefined): boolean {
  if (!other) return true;
  const lead = decision.serial - other.serial || decision.count - other.count;
  return lead === 0 ? decision.by > other.by : lead > 0;
}

/**
 * What should run where, and how. Every change to a run is a change to this: a start, an edit, an order, a new
 * plan, a move, a failover and the end.
 *
 * - Each entry is replaced only by a later one, and "later" is a total order. So copies that are merged in any
 *   order come out the same, and peers need no coordinator. On one machine there is just one copy.
 * - The listener hears of each change, whoever made it, before the call that brought it returns.
 */
export class RunState {
  private readonly self: string;
  private readonly listener: StateListener;
  private readonly owners = new Map<string, Owner>();
  private readonly decisions = new Map<string, Decision>();
  private count = 0;
  private cachedDigest: number | undefined;

  constructor(self: string, listener: StateListener) {
    this.self = self;
    this.listener = listener;
  }

  ownerOf(node: string): Owner | undefined {
    return this.owners.get(node);
  }

  setOwner(owner: Owner): void {
    const former = this.owners.get(owner.node);
    if (!isLaterOwner(owner, former)) return;
    this.owners.set(owner.node, owner);
    this.cachedDigest = undefined;
    this.listener.onOwner(owner, former);
  }

  get<Kind extends keyof Decisions>(kind: Kind, subject = ""): Decision<Kind> | undefined {
    return this.decisions.get(`${kind} ${subject}`) as Decision<Kind> | undefined;
  }

  /** Oldest first. */
  all<Kind extends keyof Decisions>(kind: Kind): Decision<Kind>[] {
    const found = [...this.decisions.values()].filter((decision) => decision.kind === kind);
    return found.sort((a, b) => a.count - b.count || (a.subject < b.subject ? -1 : 1)) as Decision<Kind>[];
  }

  decide<Kind extends keyof Decisions>(kind: Kind, value: Decisions[Kind], serial = 0, subject = ""): void {
    this.adopt({ kind, subject, serial, count: this.count + 1, by: this.self, value });
  }

  /** Equal for two copies that hold the same. */
  get digest(): number {
    this.cachedDigest ??= [
      ...[...this.owners.values()].map(
        ({ node, epoch, state, readyFor }) => `${node} ${epoch} ${state} ${readyFor}`,
      ),
      ...[...this.decisions].map(([name, { serial, count, by }]) => `${name} ${serial} ${count} ${by}`),
    ].reduce((sum, entry) => (sum + hashText(entry)) % 2 ** 52, 0);
    return this.cachedDigest;
  }

  contents(): StateContents {
    return { owners: [...this.owners.values()], decisions: [...this.decisions.values()] };
  }

  /** Takes in another peer's copy, and says whether this one then holds more than that. */
  merge({ owners, decisions }: StateContents): boolean {
    for (const decision of decisions) this.adopt(decision);
    for (const owner of owners) this.setOwner(owner);
    return (
      this.owners.size > owners.length ||
      this.decisions.size > decisions.length ||
      owners.some((owner) => isLaterOwner(this.ownerOf(owner.node) ?? owner, owner)) ||
      decisions.some((decision) =>
        isLaterDecision(this.get(decision.kind, decision.subject) ?? decision, decision),
      )
    );
  }

  private adopt(decision: Decision): void {
    this.count = Math.max(this.count, decision.count);
    if (!isLaterDecision(decision, this.get(decision.kind, decision.subject))) return;
    this.decisions.set(`${decision.kind} ${decision.subject}`, decision);
    this.cachedDigest = undefined;
    if (decision.value === false && (decision.kind === "keeper" || decision.kind === "saver")) {
      const gone = this.all(decision.kind).filter(({ value }) => !value);
      const forgotten = gone.slice(0, -MOST_GONE);
      for (const { kind, subject } of forgotten) this.decisions.delete(`${kind} ${subject}`);
      if (forgotten.some((each) => each === decision)) return;
    }
    this.listener.onDecision(decision);
  }
}
