import type { Cancel } from "../../core/clock.ts";
import { mixHash } from "../../core/hash.ts";
import { setMember } from "../../core/value-path.ts";
import { changeHeader } from "../../engine/channel/headers.ts";
import { qualityAfter } from "../../planner/quality.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { type Parcel, unpackParcels } from "../channel/batch.ts";
import type { OutboxOwner } from "../channel/outbox.ts";
import type { PeerParts } from "../peer/parts.ts";
import type { Site } from "../peer/site.ts";
import type { Edge } from "../routing/shape.ts";
import { CARRIED, expectWellFormed, type PackedOutcome } from "../run/messages.ts";
import type { CallServer } from "../spread/call-server.ts";
import { DansOutbox } from "./dans-outbox.ts";
import { dansRoute } from "./peer.ts";
import type { DansRoute } from "./protocol.ts";

export function isDans({ routing }: WorkflowNode): boolean {
  return routing.scheme === "dans-basic" || routing.scheme === "dans-ttl";
}

export interface DansParts extends Pick<PeerParts, "dans" | "distrusting"> {
  readonly run: number;
  poolOf(node: WorkflowNode): string;
  serverOf(node: number): CallServer;
}

/** Joins one workflow's nodes to the paper's routing: as senders, and as the instances that run the operator. */
export class DansNodes {
  private readonly site: Site;
  private readonly parts: DansParts;
  private combinations = 0;

  constructor(site: Site, parts: DansParts) {
    this.site = site;
    this.parts = parts;
  }

  createOutbox(edge: Edge, owner: OutboxOwner): DansOutbox {
    const { site, parts } = this;
    const node = site.shape.node(edge.to);
    return new DansOutbox(site, edge, owner, (lose) =>
      parts.dans().sender(this.routeOf(node), parts.poolOf(node), edge.input, lose),
    );
  }

  serve(node: number): Cancel {
    const { site, parts } = this;
    const instance = parts
      .dans()
      .instance(this.routeOf(site.shape.node(node)), (objects) =>
        parts.distrusting(() => this.run(node, objects)),
      );
    return () => instance.close();
  }

  private routeOf(node: WorkflowNode): DansRoute {
    return dansRoute(String(this.parts.run), node);
  }

  private run(node: number, objects: readonly unknown[]): void {
    const { site } = this;
    const carried = objects.map((object) => {
      const { data } = CARRIED.safeParse(object);
      const [parcel] = data ? unpackParcels(data.batch) : [];
      expectWellFormed(data && parcel, "an object is incomplete");
      return { ...data, ...parcel, input: data.receipt.input };
    });
    const collector = carried[0]?.collector as string;
    const receipts = carried.map(({ receipt }) => receipt);
    const answer = (outcome?: PackedOutcome): void =>
      site.post(collector, "route.loose", { node, receipts, outcome });
    const taken = this.parts.serverOf(node).offer({
      ...this.join(node, carried),
      id: String(this.combinations++),
      behavior: site.behaviorOf(node),
      answer,
    });
    if (!taken) answer();
  }

  /** Gives the value, id and quality that a fusion or a merge in one process would. */
  private join(index: number, members: readonly (Parcel & { readonly input: number })[]): Parcel {
    const { inputs, fusion } = this.site.shape.node(index);
    const lead = members[fusion?.lead ?? 0] as (typeof members)[number];
    if (inputs.length === 1 && !fusion) return lead;
    const qualities = members.map(({ header }) => header.quality);
    const quality = qualityAfter(this.site.behaviorOf(index).rules, qualities, fusion?.lead ?? 0);
    if (!fusion) {
      const id = mixHash(lead.header.id, lead.input);
      return { value: lead.value, header: changeHeader(lead.header, { id, quality }) };
    }
    const value: Record<string, unknown> = {};
    const memberPrecision: Record<string, number> = {};
    for (const [input, { name }] of inputs.entries()) {
      setMember(value, name, members[input]?.value);
      setMember(memberPrecision, name, qualities[input]?.precision);
    }
    const id = members.reduce((hash, { header }) => mixHash(hash, header.id), 0);
    return { value, header: changeHeader(lead.header, { id, quality: { ...quality, memberPrecision } }) };
  }
}
