import { z } from "zod";
import type { Cancel } from "../../core/clock.ts";
import { type Micros, SECOND } from "../../core/time.ts";
import type { PeerId, Substrate } from "../substrate.ts";
import { PUBLICATION, type Publication } from "./entry.ts";

const RENEW_EVERY = SECOND;

const VERSIONS = z.object({ versions: z.array(z.string()) });
const RUN = z.object({ publication: PUBLICATION, lease: z.number().positive() });
type Run = z.infer<typeof RUN>;

export interface RunListener {
  onBegun(publication: Publication, origin: PeerId): void;
  onEnded(publication: Publication): void;
}

/**
 * The workflows that a peer runs and waits for. Unlike deployed ones they end with that peer, so it alone
 * tells its neighbours of them, and they forget a run that it no longer lists or renews.
 */
export class RunLeases {
  private readonly substrate: Substrate;
  private readonly listener: RunListener;
  private readonly own = new Map<string, Run>();
  private readonly others = new Map<string, Run & { readonly origin: PeerId; unrenewedFor: Micros }>();
  private readonly detach: readonly Cancel[];
  private cancelTimer: Cancel | undefined;

  constructor(substrate: Substrate, listener: RunListener) {
    this.substrate = substrate;
    this.listener = listener;
    this.detach = [
      substrate.handle("runs.renew", (message, from) => this.renew(from, VERSIONS.parse(message).versions)),
      substrate.handle("runs.ask", (message, from) => {
        for (const version of VERSIONS.parse(message).versions) this.tell(from, this.own.get(version));
      }),
      substrate.handle("runs.tell", (message, origin) => {
        const run = RUN.parse(message);
        if (this.others.has(run.publication.version)) return;
        this.others.set(run.publication.version, { ...run, origin, unrenewedFor: 0 });
        listener.onBegun(run.publication, origin);
      }),
    ];
    this.tick();
  }

  /** Has the neighbours take part until it is cancelled, or they have not heard of it for `lease`. */
  offer(publication: Publication, lease: Micros): Cancel {
    const run = { publication, lease };
    this.own.set(publication.version, run);
    for (const peer of this.substrate.neighbours()) this.tell(peer, run);
    return () => {
      this.own.delete(publication.version);
      for (const peer of this.substrate.neighbours()) this.listTo(peer);
    };
  }

  greet(peer: PeerId): void {
    if (this.own.size > 0) this.listTo(peer);
  }

  /** For a peer that is known to have died. */
  forget(origin: PeerId): void {
    this.renew(origin, []);
  }

  close(): void {
    this.cancelTimer?.();
    for (const detach of this.detach) detach();
  }

  private listTo(peer: PeerId): void {
    this.substrate.send(peer, { type: "runs.renew", versions: [...this.own.keys()] }, "control");
  }

  private tell(peer: PeerId, run: Run | undefined): void {
    if (run) this.substrate.send(peer, { type: "runs.tell", ...run }, "control");
  }

  private renew(origin: PeerId, listed: readonly string[]): void {
    for (const [version, run] of this.others) {
      if (run.origin !== origin) continue;
      if (listed.includes(version)) run.unrenewedFor = 0;
      else this.drop(run);
    }
    const versions = listed.filter((version) => !this.others.has(version));
    if (versions.length > 0) this.substrate.send(origin, { type: "runs.ask", versions }, "control");
  }

  private drop({ publication }: Run): void {
    this.others.delete(publication.version);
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
