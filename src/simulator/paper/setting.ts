import { mixHash } from "../../core/hash.ts";
import type { Params } from "../../core/params.ts";
import { pick, type Random, randomInteger, seededRandom } from "../../core/random.ts";
import type { Micros } from "../../core/time.ts";
import { SimulatedNetwork } from "../network.ts";
import type { SimulatedPeer } from "../peer.ts";
import { transitStub } from "../topology.ts";

/** One run of the experiment in section 6 of the DANS paper. */
export interface Cell {
  readonly scheme: "exh" | "dans-basic" | "dans-ttl" | "pinned" | "spread";
  readonly nodes: number;
  readonly window: Micros;
  readonly lookups: "free" | "timed";
  readonly pairs: number;
  readonly seed: number;
  /** Each clock is off by up to this much, either way. */
  readonly skew: Micros;
  /** The scheme's routing options. */
  readonly options: Params;
}

/** What came of a cell's pairs. */
export interface Tally {
  /** Each result at the actuator, with the time since the later of its two objects was made. */
  readonly arrivals: readonly { readonly pair: number; readonly delay: Micros }[];
  /** By type, from the first pair on. */
  readonly messages: ReadonlyMap<string, number>;
}

/** Each node runs one of this many operator types. */
const OPERATOR_TYPES = 16;

/** The paper's network, with the fusion's pool picked and the clocks set. */
export class Setting {
  readonly cell: Cell;
  readonly network: SimulatedNetwork;
  readonly pool: readonly SimulatedPeer[];
  /** The nodes outside the pool, in a random order. */
  readonly others: readonly SimulatedPeer[];
  private readonly random: Random;
  private sentBefore: ReadonlyMap<string, number> = new Map();

  constructor(cell: Cell) {
    const { seed, lookups, nodes, skew } = cell;
    this.cell = cell;
    this.random = seededRandom(mixHash(seed, nodes));
    // The paper models delay alone, and no node comes or goes.
    const topology = { ...transitStub(), bandwidth: Infinity };
    this.network = new SimulatedNetwork({ seed, topology, lookups, stabilise: false });
    const shuffled = this.network
      .populate(nodes)
      .map((peer) => ({ peer, order: this.random() }))
      .sort((a, b) => a.order - b.order)
      .map(({ peer }) => peer);
    for (const peer of shuffled) peer.skew(randomInteger(this.random, -skew, skew));
    this.pool = shuffled.slice(0, Math.ceil(nodes / OPERATOR_TYPES));
    this.others = shuffled.slice(this.pool.length);
  }

  anyOther(): SimulatedPeer {
    return pick(this.random, this.others);
  }

  /** When each of a pair's objects is made, from the first of them. They are always within the window. */
  pairOffsets(): readonly [Micros, Micros] {
    const gap = Math.floor(this.random() * 0.999 * this.cell.window);
    return this.random() < 0.5 ? [0, gap] : [gap, 0];
  }

  startCounting(): void {
    this.sentBefore = new Map(this.network.sent);
  }

  counted(): Map<string, number> {
    const counts = [...this.network.sent].map(
      ([type, sent]) => [type, sent - (this.sentBefore.get(type) ?? 0)] as const,
    );
    return new Map(counts.filter(([, sent]) => sent > 0));
  }
}
