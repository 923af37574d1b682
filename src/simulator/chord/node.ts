import { bitLength, clockwise, RING_BITS, within } from "../../cluster/ring.ts";
import type { PeerId } from "../../cluster/substrate.ts";
import { hashText } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";
import type { Machine } from "../machine.ts";
import { Records } from "./records.ts";
import { fingerStart, type RingSettings } from "./ring.ts";

export const SUCCESSORS = 8;
const MOST_LOST = 8;
const MOST_HOPS = 64;
const DOUBTFUL_ROUNDS = 3;

const parcel = (type: string) => ({ type, bytes: 96, lane: "control" }) as const;
export const LOOKUP = parcel("chord.lookup");
export const STORE = parcel("chord.store");
const UPKEEP = parcel("chord.upkeep");
type Parcel = ReturnType<typeof parcel>;

export interface Query {
  readonly position: number;
  readonly parcel: Parcel;
  /** Each hop is acknowledged, so that a silent node is found and avoided. */
  readonly careful: boolean;
  /** Runs on the node that is responsible for the position. */
  arrive(owner: ChordNode): void;
}

/**
 * One node of Chord (Stoica et al., 2001), with recursive lookups. A reference to another node stands for
 * its address: only `id` and `position` are read from afar, and all else happens in a message's callback.
 */
export class ChordNode {
  readonly id: PeerId;
  readonly position: number;
  readonly machine: Machine;
  readonly settings: RingSettings;
  readonly records = new Records();
  successors: readonly ChordNode[] = [];
  predecessor: ChordNode | undefined;
  fingers: (ChordNode | undefined)[] = [];
  /** Nodes that fell silent. If one is behind a partition, it is the way to join the two rings again. */
  private lost: readonly ChordNode[] = [];
  private lastRefusal: ChordNode | undefined;
  private awaited: ChordNode[] = [];
  private predecessorHeardAt: Micros = Infinity;
  private rounds = 0;
  /** After joining or losing its successor, a node may be on a ring of its own, from which no contact leads out. */
  private doubtfulRoundsLeft = 0;

  constructor(id: PeerId, machine: Machine, settings: RingSettings) {
    this.id = id;
    this.position = hashText(id);
    this.machine = machine;
    this.settings = settings;
  }

  contacts(): ChordNode[] {
    const known = new Set([...this.successors, this.predecessor, ...this.fingers]);
    return [...known].filter((node): node is ChordNode => node !== undefined && node !== this);
  }

  join(contact: ChordNode): void {
    this.fingers[0] = contact;
    this.lost = [contact];
    this.doubtfulRoundsLeft = DOUBTFUL_ROUNDS;
    this.seekSuccessor(contact);
  }

  startUpkeep(delay: Micros): void {
    if (this.settings.upkeep) this.machine.after(delay, () => this.upkeep());
  }

  tell(to: ChordNode, parcel: Parcel, arrive: () => void, refused?: () => void): void {
    const { wires, freeLookups } = this.settings;
    if (freeLookups && parcel === LOOKUP && to.machine.alive) {
      if (to !== this) wires.count(this.machine, parcel.type, parcel.bytes);
      arrive();
      return;
    }
    wires.carry(this.machine, to.machine, parcel, arrive, () => {
      this.forget(to);
      this.lastRefusal = to;
      this.lost = this.lost.filter((node) => node !== to);
      refused?.();
    });
  }

  route(query: Query, hops = 0): void {
    if (hops > MOST_HOPS) return;
    const successor = this.successors[0];
    const isMine = this.predecessor && within(query.position, this.predecessor.position, this.position);
    const isLastHop = successor && within(query.position, this.position, successor.position);
    const next = isLastHop ? successor : (this.closestBefore(query.position) ?? this.fingers[0]);
    if (isMine || !next) {
      query.arrive(this);
      return;
    }
    let settled = false;
    const tryAnother = (): void => {
      if (settled) return;
      settled = true;
      this.route(query, hops + 1);
    };
    const acknowledged = (): void => {
      settled = true;
    };
    const arrive = (): void => {
      if (query.careful) next.tell(this, query.parcel, acknowledged);
      if (isLastHop) query.arrive(next);
      else next.route(query, hops + 1);
    };
    this.tell(next, query.parcel, arrive, tryAnother);
    if (!query.careful) return;
    this.machine.after(this.settings.hopTimeout, () => {
      if (!settled) this.lose(next);
      tryAnother();
    });
  }

  private closestBefore(position: number): ChordNode | undefined {
    const limit = clockwise(this.position, position);
    let closest: ChordNode | undefined;
    let furthest = 0;
    for (const nodes of [this.fingers, this.successors]) {
      for (const node of nodes) {
        const distance = node ? clockwise(this.position, node.position) : 0;
        if (distance > furthest && distance < limit) {
          closest = node;
          furthest = distance;
        }
      }
    }
    return closest;
  }

  private upkeep(): void {
    const now = this.machine.trueTime();
    for (const silent of this.awaited.splice(0)) this.lose(silent);
    if (now - this.predecessorHeardAt > 2 * this.settings.period) this.predecessor = undefined;
    this.predecessorHeardAt = Math.min(this.predecessorHeardAt, now);
    this.records.expire(now);
    this.rounds++;
    if (this.successors.length === 0) this.successors = this.contacts().slice(-1);
    this.stabilise();
    this.fixFinger();
    const stray = this.lost[this.rounds % Math.max(1, this.lost.length)];
    if (stray) this.seekSuccessor(stray);
    if (this.doubtfulRoundsLeft > 0) {
      this.doubtfulRoundsLeft--;
      const wellKnown = this.settings.wellKnown();
      if (wellKnown && wellKnown !== this) this.seekSuccessor(wellKnown);
    }
    this.startUpkeep(this.settings.period);
  }

  /** Asks the successor who comes before and after it, which also tells it of this node. */
  private stabilise(): void {
    const successor = this.successors[0];
    if (!successor) return;
    const arrive = (): void => {
      successor.notified(this);
      const { predecessor, successors } = successor;
      successor.tell(this, UPKEEP, () => {
        this.heardFrom(successor);
        if (this.successors[0] !== successor) return;
        const end = successors.indexOf(this);
        this.successors = [successor, ...successors.slice(0, end < 0 ? SUCCESSORS - 1 : end)].slice(
          0,
          SUCCESSORS,
        );
        // The successor may not know yet that its predecessor is gone.
        const isGone = predecessor && (this.lost.includes(predecessor) || predecessor === this.lastRefusal);
        if (predecessor && !isGone) this.consider(predecessor);
      });
    };
    this.tell(successor, UPKEEP, arrive, () => this.stabilise());
  }

  private notified(by: ChordNode): void {
    const former = this.predecessor;
    this.heardFrom(by);
    if (former && !within(by.position, former.position, this.position) && by !== former) return;
    this.predecessor = by;
    this.predecessorHeardAt = this.machine.trueTime();
    if (by === former) return;
    // This node keeps its copies until they expire, as the newcomer's replica.
    const handed = this.records.select((position) => !within(position, by.position, this.position));
    this.tell(by, STORE, () => {
      for (const record of handed) by.records.put(record);
    });
    if (former) this.tell(former, UPKEEP, () => former.consider(by));
    if (this.successors.length === 0) this.consider(by);
  }

  /** Takes a node as the successor if it comes sooner than the present one. */
  private consider(node: ChordNode): void {
    const successor = this.successors[0] ?? this;
    if (node === this || node === successor || !within(node.position, this.position, successor.position))
      return;
    this.successors = [node, ...this.successors.filter((other) => other !== node)].slice(0, SUCCESSORS);
    this.stabilise();
  }

  private seekSuccessor(contact: ChordNode): void {
    const arrive = (owner: ChordNode): void =>
      owner.tell(this, UPKEEP, () => {
        this.heardFrom(contact);
        this.consider(owner);
        this.consider(contact);
      });
    const position = fingerStart(this.position, RING_BITS - 1);
    this.tell(contact, UPKEEP, () => contact.route({ position, parcel: UPKEEP, careful: true, arrive }));
  }

  /** Checks one finger a round, and looks for a new one only if a node has come between. */
  private fixFinger(): void {
    const successor = this.successors[0];
    if (!successor) return;
    const needed = Math.min(
      RING_BITS,
      RING_BITS + 1 - bitLength(clockwise(this.position, successor.position)),
    );
    const finger = this.rounds % needed;
    const position = fingerStart(this.position, finger);
    const arrive = (owner: ChordNode): void =>
      owner.tell(this, UPKEEP, () => {
        this.heardFrom(owner);
        this.fingers[finger] = owner === this ? undefined : owner;
      });
    const seek = (): void => this.route({ position, parcel: UPKEEP, careful: true, arrive });
    const node = this.fingers[finger];
    this.awaited.push(successor);
    if (!node) {
      seek();
      return;
    }
    this.awaited.push(node);
    this.tell(node, UPKEEP, () => {
      const stillFirst = node.predecessor && within(position, node.predecessor.position, node.position);
      node.tell(this, UPKEEP, () => {
        this.heardFrom(node);
        if (!stillFirst) seek();
      });
    });
  }

  private heardFrom(node: ChordNode): void {
    if (this.awaited.includes(node)) this.awaited = this.awaited.filter((other) => other !== node);
    if (this.lost.includes(node)) this.lost = this.lost.filter((other) => other !== node);
  }

  private lose(node: ChordNode): void {
    this.forget(node);
    this.lost = [node, ...this.lost.filter((other) => other !== node)].slice(0, MOST_LOST);
  }

  private forget(node: ChordNode): void {
    if (node === this.successors[0]) this.doubtfulRoundsLeft = DOUBTFUL_ROUNDS;
    this.awaited = this.awaited.filter((other) => other !== node);
    this.successors = this.successors.filter((other) => other !== node);
    this.fingers = this.fingers.map((other) => (other === node ? undefined : other));
    if (this.predecessor === node) this.predecessor = undefined;
  }
}
