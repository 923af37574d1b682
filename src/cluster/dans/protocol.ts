import type { Micros } from "../../core/time.ts";
import type { PeerId } from "../substrate.ts";

/** What the senders to a node and its instances must agree on. */
export interface DansRoute {
  /** Names the workflow and the node. */
  readonly id: string;
  readonly scheme: "dans-basic" | "dans-ttl";
  /** The grid's dimensions: 1 for a filter. */
  readonly inputs: number;
  readonly window: Micros;
  readonly range: "steady" | "incremental" | "decremental";
  readonly step: "linear" | "exponential";
  readonly reuse: boolean;
  /** The furthest that an instance may be from a sender, one way. */
  readonly prune: Micros | undefined;
  /** Added to a TTL marker's life, for the time that a partner's search may take. */
  readonly search: Micros;
  /** Objects' times are readings of their senders' clocks, so TTL compares them by estimated offsets. */
  readonly sendersClocks: boolean;
}

/** The paper's "external service" that knows the network's delays, all one way. */
export interface Distances {
  longest(): Micros;
  /** 0 while it is not known. */
  to(peer: PeerId): Micros;
  /** The share of instances within `limit`: the paper's λ/N. */
  shareWithin(limit: Micros): number;
}

export interface Timed {
  readonly time: Micros;
  readonly key: string | undefined;
}

/** Anything that DANS can route. It travels as plain data. */
export interface DansObject {
  readonly header: Timed;
}

/** Says that a sender has an object, without the object. */
export interface Marker extends Timed {
  readonly type: "dans.marker";
  readonly route: string;
  readonly input: number;
  /** Numbers the object among its sender's. */
  readonly serial: number;
  /** When the object's search began and ended, by the sender's clock. */
  readonly injectedAt: Micros;
  readonly sentAt: Micros;
  /** Hashes of the ids of all that get this marker. Absent where the sender will break the tie itself. */
  readonly candidates: readonly number[] | undefined;
  /** The sender is willing to stay with the instance that claims this object. */
  readonly stay: boolean;
}

/** An instance's request for an object whose marker has met its partners. */
export interface Claim {
  readonly type: "dans.claim";
  readonly serial: number;
  /** All the senders of the combination are willing to stay. */
  readonly stay: boolean;
}

export interface Delivery {
  readonly type: "dans.object";
  readonly route: string;
  readonly serial: number;
  readonly object: DansObject;
  /** By the sender's clock, halfway from the claim's arrival to this answer. It gives the clocks' offset. */
  readonly midway: Micros;
}

/** The bound on markers for each input of an instance, and on the objects that a sender keeps. */
export const MOST_WAITING = 4_096;

/** Section 5's TTL, before the marker's own delay is taken off. No marker lives longer, in either scheme. */
export function markerLife(route: DansRoute, distances: Distances): Micros {
  return route.window + route.search + (route.prune ?? distances.longest());
}
