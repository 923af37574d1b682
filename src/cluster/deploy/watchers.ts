import { z } from "zod";
import { setNewest } from "../../core/recent.ts";
import { MILLISECOND, type Micros } from "../../core/time.ts";
import { isRecord } from "../../core/value-path.ts";
import type { RunEvent } from "../../engine/observe/events.ts";
import { PUBLICATION } from "../registry/entry.ts";
import { type Rpc, topic } from "../rpc.ts";
import { hideValuesIn } from "./events.ts";
import type { PeerHost, Share } from "./hosting.ts";

const KEPT_EVENTS = 200;

/** What a peer knows of a run beyond its counts, for someone who takes no part in it. */
export const RUN_NEWS = topic({
  name: "a run's news",
  question: z.object({
    run: z.string(),
    /** The `serial` of this peer's last answer. */
    since: z.number(),
    wantsPublication: z.boolean(),
    wantsCosts: z.boolean(),
  }),
  answer: z.object({
    serial: z.number(),
    events: z.array(z.object({ ageMs: z.number(), event: z.custom<RunEvent>(isRecord) })),
    publication: PUBLICATION.optional(),
    /** These two come from the peer that plans: the plan's delay, and each behavior's rules as measured. */
    plannedMs: z.number().optional(),
    costs: z.map(z.string(), z.array(z.custom<object>(isRecord))).optional(),
  }),
});

interface Told {
  readonly serial: number;
  readonly at: Micros;
  readonly event: RunEvent;
}

/** Keeps what this peer's nodes have lately told, and answers those who watch a run from outside. */
export class Watchers {
  /** Oldest first. Traces are many, so each node has one place for its newest. */
  private readonly told = new WeakMap<Share, Map<number | string, Told>>();
  private readonly host: PeerHost;
  private serial = 0;

  constructor(rpc: Rpc, shares: ReadonlyMap<string, Share>, host: PeerHost) {
    this.host = host;
    rpc.serve(RUN_NEWS, ({ run, since, wantsPublication, wantsCosts }) => {
      const share = [...shares.values()].find(({ cluster }) => cluster.deployment.id === run);
      if (!share) return { serial: since, events: [] };
      const { clock, self } = share.cluster;
      const { planning, phase } = share.cluster.run;
      const leads = phase === "running" && planning.leader === self;
      const events = [...(this.told.get(share)?.values() ?? [])]
        .filter(({ serial, event }) => serial > since && (leads || event.type !== "plan"))
        .map(({ at, event }) => ({ ageMs: (clock.now() - at) / MILLISECOND, event }));
      const measured = leads && wantsCosts ? planning.modelled().nodes : undefined;
      return {
        serial: this.serial,
        events,
        publication: wantsPublication ? share.running.publication : undefined,
        plannedMs: leads ? planning.plan.outcome.delay : undefined,
        costs:
          measured &&
          new Map(measured.map(({ name, behaviors }) => [name, behaviors.map(({ rules }) => rules)])),
      };
    });
  }

  note(share: Share, event: RunEvent): void {
    if (event.type !== "plan" && !("node" in event)) return;
    const told = this.told.get(share) ?? new Map<number | string, Told>();
    const serial = ++this.serial;
    const place = event.type === "trace" ? event.node : serial;
    const safe = hideValuesIn(event, this.host);
    this.told.set(share, told);
    setNewest(told, place, { serial, at: share.cluster.clock.now(), event: safe }, KEPT_EVENTS);
  }
}
