import type { Cancel } from "../../core/clock.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import type { Claim, Delivery, Distances, Marker } from "./protocol.ts";

/** How long a peer whose link closed is passed over, since the DHT goes on listing it. */
const SHUNNED_FOR = 10 * SECOND;

interface ClaimListener {
  claimed(claim: Claim, instance: PeerId): void;
}

interface MarkerListener {
  marked(marker: Marker, sender: PeerId): void;
  delivered(delivery: Delivery, sender: PeerId): void;
}

/** One peer's end of DANS: it hands each message to the sender or instance that it is for. */
export class DansHost {
  readonly substrate: Substrate;
  readonly distances: Distances;
  private readonly senders = new Set<ClaimListener>();
  private readonly instances = new Map<string, MarkerListener>();
  private readonly closedAt = new Map<PeerId, Micros>();
  private readonly stops: readonly Cancel[];
  private serials = 0;

  constructor(substrate: Substrate, distances: Distances) {
    this.substrate = substrate;
    this.distances = distances;
    this.stops = [
      substrate.handle<Marker>("dans.marker", (marker, from) =>
        this.instances.get(marker.route)?.marked(marker, from),
      ),
      substrate.handle<Delivery>("dans.object", (delivery, from) =>
        this.instances.get(delivery.route)?.delivered(delivery, from),
      ),
      substrate.handle<Claim>("dans.claim", (claim, from) => {
        for (const sender of this.senders) sender.claimed(claim, from);
      }),
      substrate.onLinkClosed((peer) => {
        for (const other of this.closedAt.keys()) if (!this.shuns(other)) this.closedAt.delete(other);
        this.closedAt.set(peer, substrate.clock.now());
      }),
    ];
  }

  /** Unique on this peer, so that a claim needs to name nothing else. */
  nextSerial(): number {
    return this.serials++;
  }

  shuns(peer: PeerId): boolean {
    return this.substrate.clock.now() - (this.closedAt.get(peer) ?? -Infinity) < SHUNNED_FOR;
  }

  addSender(sender: ClaimListener): Cancel {
    this.senders.add(sender);
    return () => void this.senders.delete(sender);
  }

  addInstance(route: string, instance: MarkerListener): Cancel {
    this.instances.set(route, instance);
    return () => {
      if (this.instances.get(route) === instance) this.instances.delete(route);
    };
  }

  close(): void {
    for (const stop of this.stops) stop();
  }
}
