import type { PeerId } from "../cluster/substrate.ts";
import type { Cancel } from "../core/clock.ts";
import { assert } from "../core/errors.ts";
import { mixHash } from "../core/hash.ts";
import { type Random, randomInteger, seededRandom } from "../core/random.ts";
import type { Micros } from "../core/time.ts";
import { VirtualClock } from "../core/virtual-clock.ts";
import { ChordNode } from "./chord/node.ts";
import { type RingSettings, ringSettings } from "./chord/ring.ts";
import { settleRing } from "./chord/settle.ts";
import { Machine } from "./machine.ts";
import { SimulatedPeer } from "./peer.ts";
import type { Topology } from "./topology.ts";
import { Wires } from "./wires.ts";

export interface NetworkOptions {
  readonly seed: number;
  readonly topology: Topology;
  /** The true time at first; 0 if absent. */
  readonly start?: Micros;
  /** `free` lookups take no time, though their messages count. */
  readonly lookups?: "free" | "timed";
  /** `false` spares Chord's upkeep, where no peer will come or go. */
  readonly stabilise?: boolean;
}

/** A mesh in virtual time. The same seed and the same calls give the same run. */
export class SimulatedNetwork {
  /** The true time. Nothing happens until it is advanced. */
  readonly clock: VirtualClock;
  readonly topology: Topology;
  /** All that have started, the dead too, by their place in the topology. */
  readonly peers: SimulatedPeer[] = [];
  private readonly byId = new Map<PeerId, SimulatedPeer>();
  private readonly seed: number;
  private readonly random: Random;
  private readonly wires: Wires;
  private readonly ring: RingSettings;

  constructor({ seed, topology, start, lookups, stabilise = true }: NetworkOptions) {
    this.clock = new VirtualClock(start);
    this.topology = topology;
    this.seed = seed;
    this.random = seededRandom(mixHash(seed, -1));
    this.wires = new Wires(this.clock, topology, seededRandom(mixHash(seed, -2)));
    this.ring = ringSettings(
      this.wires,
      lookups === "free",
      stabilise,
      () => this.peers.find((peer) => peer.alive)?.chord,
    );
  }

  /** How many messages of each type have gone from one peer to another. */
  get sent(): ReadonlyMap<string, number> {
    return this.wires.sent;
  }

  peer(id: PeerId): SimulatedPeer | undefined {
    return this.byId.get(id);
  }

  /** Starts the first peers, on a ring that has already settled. */
  populate(count: number): SimulatedPeer[] {
    assert(this.peers.length === 0, "a network is populated before any peer joins");
    const peers = Array.from({ length: count }, () => this.start());
    settleRing(peers.map((peer) => peer.chord));
    return peers;
  }

  /** Starts a peer that joins through `contact`, or else through any live peer. */
  join(contact?: SimulatedPeer): SimulatedPeer {
    const live = contact ? [contact] : this.peers.filter((peer) => peer.alive);
    const through = live[randomInteger(this.random, 0, live.length - 1)];
    const peer = this.start();
    if (through) peer.chord.join(through.chord);
    return peer;
  }

  /** Cuts these peers off from all others, both ways, until cancelled. */
  partition(side: readonly SimulatedPeer[]): Cancel {
    const inside = new Set(side.map((peer) => peer.machine.index));
    return this.wires.addFault({ blocks: (from, to) => inside.has(from) !== inside.has(to) });
  }

  /** Loses all that goes one way between two peers. */
  cut(sender: SimulatedPeer, receiver: SimulatedPeer): Cancel {
    return this.wires.addFault({
      blocks: (from, to) => from === sender.machine.index && to === receiver.machine.index,
    });
  }

  /** Loses this share of all messages. */
  lose(share: number): Cancel {
    return this.wires.addFault({ lostShare: share });
  }

  /** Delays each message by a random span up to `extra`. Lanes keep their order. */
  delay(extra: Micros): Cancel {
    return this.wires.addFault({ extraDelay: extra });
  }

  private start(): SimulatedPeer {
    const index = this.peers.length;
    const seed = mixHash(this.seed, index);
    // The suffix makes each seed lay the ring out differently.
    const id = `p${index}-${(seed % 36 ** 3).toString(36)}`;
    const chord = new ChordNode(id, new Machine(this.clock, index), this.ring);
    const peer = new SimulatedPeer(chord, seededRandom(seed), this.byId);
    this.wires.attach();
    this.peers.push(peer);
    this.byId.set(id, peer);
    chord.startUpkeep(this.random() * this.ring.period);
    return peer;
  }
}
