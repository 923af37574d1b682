import type { Cancel } from "../../core/clock.ts";
import type { Micros } from "../../core/time.ts";
import type { Directory } from "../directory/types.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import type { Distances } from "./protocol.ts";

const MOST_PEERS = 4_096;

interface Probe {
  readonly type: "dans.probe" | "dans.echo";
  readonly sentAt: Micros;
}

/** Delays as half of measured round trips. A peer is probed when asked about, at most once a lease. */
export class MeasuredDistances implements Distances {
  readonly close: Cancel;
  private readonly substrate: Substrate;
  private readonly directory: Directory;
  private readonly peers = new Map<PeerId, { delay: Micros; probedAt: Micros }>();

  constructor(substrate: Substrate, directory: Directory) {
    this.substrate = substrate;
    this.directory = directory;
    const stops = [
      substrate.handle<Probe>("dans.probe", ({ sentAt }, from) =>
        substrate.send<Probe>(from, { type: "dans.echo", sentAt }, "control"),
      ),
      substrate.handle<Probe>("dans.echo", ({ sentAt }, from) => {
        const peer = this.peers.get(from);
        if (peer) peer.delay = (substrate.clock.now() - sentAt) / 2;
      }),
    ];
    this.close = () => {
      for (const stop of stops) stop();
    };
  }

  /** The directory keeps its refresh at three round trips or more, so this leaves room for a queue. */
  longest(): Micros {
    return this.directory.timing().refresh / 4;
  }

  to(id: PeerId): Micros {
    const now = this.substrate.clock.now();
    if (this.peers.size >= MOST_PEERS) this.peers.clear();
    const peer = this.peers.get(id) ?? { delay: 0, probedAt: -Infinity };
    this.peers.set(id, peer);
    if (now - peer.probedAt > this.directory.timing().lease) {
      peer.probedAt = now;
      this.substrate.send<Probe>(id, { type: "dans.probe", sentAt: now }, "control");
    }
    return peer.delay;
  }

  shareWithin(limit: Micros): number {
    const near = [...this.peers.values()].filter(({ delay }) => delay <= limit);
    return this.peers.size === 0 ? 1 : near.length / this.peers.size;
  }
}
