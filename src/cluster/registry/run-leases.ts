import { z } from "zod";
import type { Cancel } from "../../core/clock.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { PUBLICATION, type Publication, runIdOf } from "./entry.ts";

const RENEW_EVERY = SECOND;

/** By run, the version that its origin offers. */
const VERSIONS = z.object({ versions: z.map(z.string(), z.string()) });
const RUNS = z.object({ runs: z.array(z.string()) });
const RUN = z.object({
  publication: PUBLICATION,
  serial: z.int().nonnegative(),
  lease: z.number().positive(),
});
type Lease = z.infer<typeof RUN>;

interface RunListener {
  /** A run has begun, or has been edited. */
  onOffered(lease: Lease, origin: PeerId): void;
  onEnded(publication: Publication): void;
}

/**
 * The workflows that a peer runs and waits for. Unlike deployed ones they end with that peer, so it alone
 * tells its neighbours of them, and they forget a run that it no longer lists or renews.
 */
export class RunLeases {
  private readonly substrate: Substrate;
  private readonly listener: RunListener;
  private readonly own = new Map<string, Lease>();
  private readonly others = new Map<string, Lease & { readonly origin: PeerId; unrenewedFor: Micros }>();
  private readonly detach: readonly Cancel[];
  private cancelTimer: Cancel | undefined;

  constructor(substrate: Substrate, listener: RunListener) {
    this.substrate = substrate;
    this.listener = listener;
    this.detach = [
      substrate.handle("runs.renew", (message, from) => this.renew(from, VERSIONS.parse(message).versions)),
      substrate.handle("runs.ask", (message, from) => {
        for (const run of RUNS.parse(message).runs) this.tell(from, this.own.get(run));
      }),
      substrate.handle("runs.tell", (message, origin) => {
        const run = RUN.parse(message);
        const id = runIdOf(run.publication);
        if (this.others.get(id)?.publication.version === run.publication.version) return;
        this.others.set(id, { ...run, origin, unrenewedFor: 0 });
        listener.onOffered(run, origin);
      }),
    ];
    this.tick();
  }

  /** Has the neighbours run a version, until the run is withdrawn or they have not heard of it for `lease`. */
  offer(run: Lease): void {
    this.own.set(runIdOf(run.publication), run);
    for (const peer of this.substrate.neighbours()) this.tell(peer, run);
  }

  withdraw(run: string): void {
    this.own.delete(run);
    for (const peer of this.substrate.neighbours()) this.listTo(peer);
  }

  greet(peer: PeerId): void {
    if (this.own.size > 0) this.listTo(peer);
  }

  /** For a peer that is known to have died. */
  forget(origin: PeerId): void {
    this.renew(origin, new Map());
  }

  close(): void {
    this.cancelTimer?.();
    for (const detach of this.detach) detach();
  }

  private listTo(peer: PeerId): void {
    this.substrate.send(
      peer,
      {
        type: "runs.renew",
        versions: new Map([...this.own].map(([id, { publication }]) => [id, publication.version])),
      },
      "control",
    );
  }

  private tell(peer: PeerId, run: Lease | undefined): void {
    if (run) this.substrate.send(peer, { type: "runs.tell", ...run }, "control");
  }

  private renew(origin: PeerId, listed: ReadonlyMap<string, string>): void {
    for (const [id, run] of this.others) {
      if (run.origin !== origin) continue;
      if (listed.has(id)) run.unrenewedFor = 0;
      else this.drop(run);
    }
    const runs = [...listed].flatMap(([id, version]) =>
      this.others.get(id)?.publication.version === version ? [] : id,
    );
    if (runs.length > 0) this.substrate.send(origin, { type: "runs.ask", runs }, "control");
  }

  private drop({ publication }: Lease): void {
    this.others.delete(runIdOf(publication));
    this.listener.onEnded(publication);
  }

  /** Leases run down by ticks, so that a stall of this peer's own ends none. */
  private tick(): void {
    const { clock } = this.substrate;
    this.cancelTimer = clock.at(clock.now() + RENEW_EVERY, () => this.tick());
    for (const peer of this.substrate.neighbours()) this.greet(peer);
    for (const run of this.others.values()) {
      run.unrenewedFor += RENEW_EVERY;
      if (run.unrenewedFor > run.lease) this.drop(run);
    }
  }
}
