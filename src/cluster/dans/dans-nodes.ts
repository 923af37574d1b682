import type { Cancel } from "../../core/clock.ts";
import { mixHash } from "../../core/hash.ts";
import { setMember } from "../../core/value-path.ts";
import { changeHeader } from "../../engine/channel/headers.ts";
import type { Channel } from "../../engine/run/graph.ts";
import { qualityAfter } from "../../planner/quality.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import { type Parcel, unpackParcels } from "../channel/batch.ts";
import type { Sender } from "../channel/outbox.ts";
import { expectWellFormed } from "../run/malformed.ts";
import { CARRIED, type PackedOutcome } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { CallServer } from "../spread/call-server.ts";
import { DansOutbox } from "./dans-outbox.ts";
import type { DansPeer } from "./peer.ts";
import { dansRoute } from "./peer.ts";
import type { DansRoute } from "./protocol.ts";

export function isDans({ routing }: WorkflowNode): boolean {
  return routing.scheme === "dans-basic" || routing.scheme === "dans-ttl";
}

export interface DansParts {
  dans(): DansPeer;
  /** Runs work on what another peer sent, and reports it if that is malformed. */
  checked(work: () => void): void;
  serverOf(node: string): CallServer;
}

/** Joins one workflow's nodes to the paper's routing: as senders, and as the instances that run the operator. */
export class DansNodes {
  private readonly context: RunContext;
  private readonly parts: DansParts;
  private combinations = 0;

  constructor(context: RunContext, parts: DansParts) {
    this.context = context;
    this.parts = parts;
  }

  createOutbox(channel: Channel, sender: Sender): DansOutbox {
    const { context, parts } = this;
    const node = context.graph.node(channel.to);
    return new DansOutbox(context, channel, sender, (lose) =>
      parts.dans().sender(this.routeOf(node), context.poolOf(node.name), channel.input, lose),
    );
  }

  serve(node: string): Cancel {
    const { context, parts } = this;
    const instance = parts
      .dans()
      .instance(this.routeOf(context.graph.node(node)), (objects) =>
        parts.checked(() => this.run(node, objects)),
      );
    return () => instance.close();
  }

  private routeOf(node: WorkflowNode): DansRoute {
    return dansRoute(String(this.context.id), node);
  }

  private run(node: string, objects: readonly unknown[]): void {
    const { context } = this;
    const carried = objects.map((object) => {
      const { data } = CARRIED.safeParse(object);
      const [parcel] = data ? unpackParcels(data.batch) : [];
      expectWellFormed(data && parcel, "an object is incomplete");
      return { ...data, ...parcel, input: data.receipt.input };
    });
    const collector = carried[0]?.collector as string;
    const receipts = carried.map(({ receipt }) => receipt);
    const answer = (outcome?: PackedOutcome): void =>
      context.post(collector, "route.loose", { node, receipts, outcome });
    const taken = this.parts.serverOf(node).offer({
      ...this.join(node, carried),
      id: String(this.combinations++),
      behavior: context.run.planning.behaviorOf(node),
      answer,
    });
    if (!taken) answer();
  }

  /** Gives the value, id and quality that a fusion or a merge in one process would. */
  private join(node: string, members: readonly (Parcel & { readonly input: number })[]): Parcel {
    const { inputs, fusion } = this.context.graph.node(node);
    const lead = members[fusion?.lead ?? 0] as (typeof members)[number];
    if (inputs.length === 1 && !fusion) return lead;
    const qualities = members.map(({ header }) => header.quality);
    const quality = qualityAfter(
      this.context.run.planning.behaviorOf(node).rules,
      qualities,
      fusion?.lead ?? 0,
    );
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
