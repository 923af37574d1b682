import type { Lane } from "../cluster/substrate.ts";
import type { Cancel } from "../core/clock.ts";
import { Deque } from "../core/deque.ts";
import type { Random } from "../core/random.ts";
import { type Micros, SECOND } from "../core/time.ts";
import type { VirtualClock } from "../core/virtual-clock.ts";
import type { Machine } from "./machine.ts";
import type { Topology } from "./topology.ts";

export type LinkFault =
  | { readonly blocks: (from: number, to: number) => boolean }
  | { readonly lostShare: number }
  | { readonly extraDelay: Micros };

/** One lane of one machine's uplink. */
interface Uplink {
  freeAt: Micros;
  /** By receiver. Kept only once delays have varied, since otherwise order keeps itself. */
  lastArrivals?: Map<number, Micros>;
  queued?: Deque<{ readonly to: Machine; readonly bytes: number; readonly leavesAt: Micros }>;
}

interface Flight {
  readonly from: Machine;
  readonly to: Machine;
  readonly leavesAt: Micros;
  readonly arrive: () => void;
  readonly refused: (() => void) | undefined;
}

/** Carries messages between machines, with their delay, bandwidth and faults. */
export class Wires {
  readonly sent = new Map<string, number>();
  readonly topology: Topology;
  private readonly world: VirtualClock;
  private readonly random: Random;
  private readonly uplinks: Record<Lane, Uplink[]> = { control: [], data: [] };
  private readonly flights = new Map<Micros, Flight[]>();
  private faults: readonly LinkFault[] = [];

  constructor(world: VirtualClock, topology: Topology, random: Random) {
    this.world = world;
    this.topology = topology;
    this.random = random;
  }

  /** Machines must be attached in the order of their indexes. */
  attach(): void {
    this.uplinks.control.push({ freeAt: -Infinity });
    this.uplinks.data.push({ freeAt: -Infinity });
  }

  addFault(fault: LinkFault): Cancel {
    this.faults = [...this.faults, fault];
    return () => {
      this.faults = this.faults.filter((other) => other !== fault);
    };
  }

  /** Calls `arrive` on the receiver, or `refused` on the sender if the receiver is dead and can be reached. */
  carry(
    from: Machine,
    to: Machine,
    parcel: { readonly type: string; readonly bytes: number; readonly lane: Lane },
    arrive: () => void,
    refused?: () => void,
  ): void {
    if (!from.alive) return;
    if (from === to) {
      from.defer(arrive);
      return;
    }
    this.count(from, parcel.type, parcel.bytes);
    const uplink = this.uplinks[parcel.lane][from.index] as Uplink;
    const leavesAt =
      Math.max(uplink.freeAt, from.trueTime()) + (parcel.bytes * SECOND) / this.topology.bandwidth;
    uplink.freeAt = leavesAt;
    if (parcel.lane === "data") this.stillQueued(uplink).push({ to, bytes: parcel.bytes, leavesAt });
    const extraDelay = this.extraDelay(from, to);
    if (extraDelay === Infinity) return;
    let arrivesAt = leavesAt + this.topology.delay(from.index, to.index) + extraDelay;
    if (extraDelay > 0) uplink.lastArrivals ??= new Map();
    if (uplink.lastArrivals) {
      arrivesAt = Math.max(arrivesAt, uplink.lastArrivals.get(to.index) ?? arrivesAt);
      uplink.lastArrivals.set(to.index, arrivesAt);
    }
    this.schedule(Math.ceil(arrivesAt), { from, to, leavesAt, arrive, refused });
  }

  /** What a dead process's system does: it closes the connection, if that news can get through. */
  reset(dead: Machine, other: Machine, notice: () => void): void {
    if (this.faults.some((fault) => "blocks" in fault && fault.blocks(dead.index, other.index))) return;
    other.after(this.topology.delay(dead.index, other.index), notice);
  }

  count(from: Machine, type: string, bytes: number): void {
    this.sent.set(type, (this.sent.get(type) ?? 0) + 1);
    from.load.sent++;
    from.load.bytesSent += bytes;
  }

  backlog(from: Machine, to: Machine): number {
    let bytes = 0;
    for (const parcel of this.stillQueued(this.uplinks.data[from.index] as Uplink)) {
      if (parcel.to === to) bytes += parcel.bytes;
    }
    return bytes;
  }

  /** Messages that are due together share one appointment, which makes a broadcast several times cheaper. */
  private schedule(time: Micros, flight: Flight): void {
    const due = this.flights.get(time);
    if (due) {
      due.push(flight);
      return;
    }
    const flights = [flight];
    this.flights.set(time, flights);
    this.world.at(time, () => {
      this.flights.delete(time);
      for (const { from, to, leavesAt, arrive, refused } of flights) {
        if (from.crashedAt < leavesAt) continue;
        if (to.alive) {
          to.load.received++;
          to.run(arrive);
        } else if (refused) this.reset(to, from, refused);
      }
    });
  }

  private stillQueued(uplink: Uplink): NonNullable<Uplink["queued"]> {
    uplink.queued ??= new Deque();
    while ((uplink.queued.at(0)?.leavesAt ?? Infinity) <= this.world.now()) uplink.queued.shift();
    return uplink.queued;
  }

  /** Infinite for a message that is lost. */
  private extraDelay(from: Machine, to: Machine): Micros {
    let extra = 0;
    for (const fault of this.faults) {
      if ("extraDelay" in fault) extra += this.random() * fault.extraDelay;
      else if ("blocks" in fault ? fault.blocks(from.index, to.index) : this.random() < fault.lostShare) {
        return Infinity;
      }
    }
    return extra;
  }
}
