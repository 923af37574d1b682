import type { Lane, Message, PeerId, Substrate } from "../cluster/substrate.ts";
import type { Cancel, Clock } from "../core/clock.ts";
import { copyPlain } from "../core/plain-data.ts";
import type { Random } from "../core/random.ts";
import type { Micros } from "../core/time.ts";
import type { ChordNode } from "./chord/node.ts";
import { lookUp, publish } from "./chord/table.ts";
import type { Machine } from "./machine.ts";
import type { Wires } from "./wires.ts";

const FRAMING_BYTES = 64;

type Handler = (message: never, from: PeerId) => void;

/** A peer's substrate in the simulator, and the handles by which a scenario harms it. */
export class SimulatedPeer implements Substrate {
  readonly id: PeerId;
  readonly clock: Clock;
  readonly random: Random;
  readonly chord: ChordNode;
  readonly machine: Machine;
  private readonly wires: Wires;
  private readonly everyone: ReadonlyMap<PeerId, SimulatedPeer>;
  // Most of a large mesh's peers only route lookups, so these are made when first needed.
  private handlers: Map<string, Handler> | undefined;
  private closeListeners: Set<(peer: PeerId) => void> | undefined;
  /** Those that have a link to this peer, and listen for its closing. */
  private linked: Set<SimulatedPeer> | undefined;
  private provided: Map<string, symbol> | undefined;
  private lastSent: Message | undefined;
  private lastBytes = 0;

  constructor(chord: ChordNode, random: Random, everyone: ReadonlyMap<PeerId, SimulatedPeer>) {
    this.id = chord.id;
    this.clock = chord.machine;
    this.random = random;
    this.chord = chord;
    this.machine = chord.machine;
    this.wires = chord.settings.wires;
    this.everyone = everyone;
  }

  get alive(): boolean {
    return this.machine.alive;
  }

  get load(): Readonly<Machine["load"]> {
    return this.machine.load;
  }

  send<Sent extends Message>(peer: PeerId, message: Sent, lane: Lane): void {
    const receiver = this.everyone.get(peer);
    if (!receiver) {
      this.clock.defer(() => this.linkClosed(peer));
      return;
    }
    const parcel = { type: message.type, bytes: FRAMING_BYTES, lane };
    // A message that goes to many is measured once, and copied only for those that handle it.
    const copy = message === this.lastSent ? undefined : copyPlain(message, parcel);
    if (copy) this.lastBytes = parcel.bytes;
    else parcel.bytes = this.lastBytes;
    this.lastSent = message;
    const arrive = (): void => {
      receiver.noteLink(this);
      this.noteLink(receiver);
      receiver.handlers?.get(message.type)?.((copy ?? copyPlain(message, { bytes: 0 })) as never, this.id);
    };
    const refused = this.closeListeners && ((): void => this.linkClosed(peer));
    this.wires.carry(this.machine, receiver.machine, parcel, arrive, refused);
  }

  backlog(peer: PeerId): number {
    const receiver = this.everyone.get(peer);
    return receiver ? this.wires.backlog(this.machine, receiver.machine) : 0;
  }

  handle<Received extends Message>(
    type: Received["type"],
    handler: (message: Received, from: PeerId) => void,
  ): Cancel {
    this.handlers ??= new Map();
    this.handlers.set(type, handler);
    return () => {
      if (this.handlers?.get(type) === handler) this.handlers.delete(type);
    };
  }

  onLinkClosed(listener: (peer: PeerId) => void): Cancel {
    this.closeListeners ??= new Set();
    this.closeListeners.add(listener);
    return () => void this.closeListeners?.delete(listener);
  }

  neighbours(): readonly PeerId[] {
    return this.chord.contacts().map((node) => node.id);
  }

  provide(key: string): void {
    this.provided ??= new Map();
    if (this.provided.has(key)) return;
    const listing = Symbol();
    this.provided.set(key, listing);
    publish(this.chord, key, () => this.provided?.get(key) === listing);
  }

  withdraw(key: string): void {
    this.provided?.delete(key);
  }

  find(key: string, found: (providers: readonly PeerId[]) => void): void {
    lookUp(this.chord, key, found);
  }

  /** Kills the process: what has not left it is lost, and its links close. */
  crash(): void {
    if (!this.alive) return;
    this.machine.crash();
    for (const other of this.linked ?? []) {
      this.wires.reset(this.machine, other.machine, () => other.linkClosed(this.id));
    }
  }

  /** Stops the process for a while. Its links stay open, and what is sent to it waits. */
  freeze(span: Micros): void {
    this.machine.freeze(span);
  }

  /** Puts its clock this far from the true time. A running clock that is set back stands still instead. */
  skew(offset: Micros): void {
    this.machine.skew(offset);
  }

  /** Spends processor time: what the peer does and sends from here on waits for it. */
  work(span: Micros): void {
    this.machine.work(span);
  }

  private noteLink(other: SimulatedPeer): void {
    if (!other.closeListeners || other === this) return;
    this.linked ??= new Set();
    this.linked.add(other);
  }

  private linkClosed(peer: PeerId): void {
    for (const listener of [...(this.closeListeners ?? [])]) listener(peer);
  }
}
