import type { Claim, DansObject, DansRoute, Delivery, Marker } from "../../cluster/dans/protocol.ts";
import type { PeerId, Substrate } from "../../cluster/substrate.ts";
import { hashText } from "../../core/hash.ts";
import type { Micros } from "../../core/time.ts";

/**
 * The paper's baseline, EXH, which has no directory: it marks every node. Each instance then claims the object,
 * and when the last claim must have come, the sender picks the highest, as its partner will.
 */
export class ExhaustiveSender {
  private readonly substrate: Substrate;
  private readonly route: DansRoute;
  private readonly everyone: readonly PeerId[];
  private readonly patience: Micros;
  private readonly claims = new Map<number, { readonly by: PeerId; readonly at: Micros }[]>();
  private serials = 0;

  constructor(substrate: Substrate, route: DansRoute, everyone: readonly PeerId[], longestDelay: Micros) {
    this.substrate = substrate;
    this.route = route;
    this.everyone = everyone;
    this.patience = route.window + 2 * longestDelay;
    substrate.handle<Claim>("dans.claim", ({ serial }, by) =>
      this.claims.get(serial)?.push({ by, at: substrate.clock.now() }),
    );
  }

  send(input: number, object: DansObject): void {
    const { substrate } = this;
    const route = this.route.id;
    const serial = this.serials++;
    const sentAt = substrate.clock.now();
    const { time, key } = object.header;
    const marker: Marker = {
      type: "dans.marker",
      route,
      input,
      serial,
      time,
      key,
      injectedAt: sentAt,
      sentAt,
      candidates: undefined,
      stay: false,
    };
    this.claims.set(serial, []);
    for (const peer of this.everyone) substrate.send(peer, marker, "control");
    substrate.clock.at(sentAt + this.patience, () => {
      const claims = (this.claims.get(serial) ?? []).map((claim) => ({ ...claim, rank: hashText(claim.by) }));
      this.claims.delete(serial);
      const [winner] = claims.sort((a, b) => b.rank - a.rank);
      if (!winner) return;
      const midway = (winner.at + substrate.clock.now()) / 2;
      substrate.send<Delivery>(winner.by, { type: "dans.object", route, serial, object, midway }, "data");
    });
  }
}
