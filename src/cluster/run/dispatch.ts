import { unpackParcels } from "../channel/batch.ts";
import { DansOutbox } from "../dans/dans-outbox.ts";
import type { HostedWorkflow } from "../peer/hosted-workflow.ts";
import type { Instance } from "../peer/instance.ts";
import type { PeerId } from "../substrate.ts";
import { type Body, expectWellFormed, type RunMessageType } from "./messages.ts";

type Handlers = {
  readonly [Type in RunMessageType]: (workflow: HostedWorkflow, body: Body<Type>, from: PeerId) => void;
};

/** A message from or for an owner is itself word of who that is. Says whether that is still so. */
function isOwner(
  { claims, gossip }: HostedWorkflow,
  node: number,
  epoch: number,
  peer: PeerId,
  from: PeerId,
): boolean {
  if (claims.of(node)?.epoch !== epoch) claims.merge({ node, epoch, peer, state: "held" });
  const claim = claims.of(node);
  if (claim?.epoch === epoch && claim.state !== "vacated") return true;
  gossip.ask(from);
  return false;
}

function instanceAt({ residents }: HostedWorkflow, node: number, epoch: number): Instance | undefined {
  const instance = residents.instances.get(node);
  return instance?.epoch === epoch ? instance : undefined;
}

/** Takes each message about a workflow to the part that it is for. */
export const HANDLERS: Handlers = {
  "route.table"(workflow, table, from) {
    const { nodes } = workflow.shape;
    const isKnown =
      table.claims.every(({ node }) => node <= nodes.length) &&
      table.choices.every(({ node, behavior }) => nodes[node]?.behaviors[behavior]) &&
      (table.failure?.node ?? 0) < nodes.length;
    expectWellFormed(isKnown, "a table names a node or behavior that the workflow lacks");
    for (const node of workflow.gossip.onTable(table, from)) workflow.residents.applyBehavior(node);
    workflow.lifecycle.wake();
  },
  "route.data"(workflow, data, from) {
    const edge = workflow.shape.inputs(data.node)[data.input];
    expectWellFormed(edge, "there is no such input");
    if (
      isOwner(workflow, edge.from, data.stream, from, from) &&
      isOwner(workflow, edge.to, data.target, workflow.self, from)
    ) {
      instanceAt(workflow, data.node, data.target)?.onData(data);
    }
  },
  "route.ack"(workflow, ack, from) {
    if (isOwner(workflow, ack.node, ack.target, from, from))
      workflow.residents.outboxTo(ack.node, ack.input)?.onAck(ack);
  },
  "route.store"(workflow, store, from) {
    if (store.spare || isOwner(workflow, store.node, store.checkpoint.epoch, from, from))
      workflow.keeper.onStore(store, from);
  },
  "route.stored"(workflow, answer, from) {
    instanceAt(workflow, answer.node, answer.epoch)?.onStored(answer, from);
  },
  "route.recall"(workflow, recall, from) {
    if (isOwner(workflow, recall.node, recall.epoch, from, from)) workflow.keeper.onRecall(recall, from);
  },
  "route.recalled"(workflow, answer, from) {
    instanceAt(workflow, answer.node, answer.epoch)?.onRecalled(answer, from);
  },
  "route.reached"(workflow, reached, from) {
    for (const instance of workflow.residents.sensors) instance.onReached(reached, from);
  },
  "route.call"(workflow, { node, epoch, call, batch, behavior: index }, from) {
    const { behaviors, routing } = workflow.shape.node(node);
    const [parcel] = unpackParcels(batch);
    const behavior = behaviors[index];
    expectWellFormed(parcel && behavior && routing.scheme === "spread", "no such call can be made");
    const reply = (outcome?: Body<"route.result">["outcome"]): void =>
      workflow.post(from, "route.result", { node, epoch, call, outcome });
    const taken =
      (workflow.offers(node) || from === workflow.self) &&
      workflow.residents.serverOf(node).offer({
        ...parcel,
        id: `${epoch} ${call}`,
        behavior,
        answer: reply,
      });
    if (!taken) reply();
  },
  "route.result"(workflow, result, from) {
    instanceAt(workflow, result.node, result.epoch)?.stage.onResult?.(result, from);
  },
  "route.costs": ({ adaptation }, costs, from) => adaptation?.onCosts(costs, from),
  "route.shed": ({ adaptation }, order) => adaptation?.onShed(order),
  "route.audition": ({ adaptation }, audition, from) => adaptation?.auditions.onAudition(audition, from),
  "route.auditioned": ({ adaptation }, answer, from) => adaptation?.auditions.onAuditioned(answer, from),
  "route.loose"(workflow, { node, receipts, outcome }) {
    const instance = workflow.residents.instances.get(node);
    // The senders count what is not confirmed.
    if (instance?.phase !== "running" && instance?.phase !== "ending") return;
    if (outcome) instance.stage.onLoose?.(outcome);
    else workflow.lose(node, "overflow", 1);
    for (const receipt of receipts) {
      const sender = workflow.claims.of(workflow.shape.inputs(node)[receipt.input]?.from ?? -1);
      if (sender) workflow.post(sender.peer, "route.collected", { node, receipt });
    }
  },
  "route.collected"({ residents }, { node, receipt }) {
    const outbox = residents.outboxTo(node, receipt.input);
    if (outbox instanceof DansOutbox) outbox.onCollected(receipt);
  },
};
