import type { Channel } from "../../engine/run/graph.ts";
import { unpackParcels } from "../channel/batch.ts";
import type { Outbox } from "../channel/outbox.ts";
import type { CheckpointReplica } from "../checkpoint/checkpoint-replica.ts";
import { Collector } from "../dans/collector.ts";
import { DansOutbox } from "../dans/dans-outbox.ts";
import type { CallServer } from "../spread/call-server.ts";
import { spreadExecutorsIn } from "../spread/spread-executor.ts";
import type { PeerId } from "../substrate.ts";
import type { CostExchange } from "./cost-exchange.ts";
import type { Gossip } from "./gossip.ts";
import { expectWellFormed } from "./malformed.ts";
import type { Body, PackedOutcome, RunMessageType } from "./messages.ts";
import type { RunContext } from "./run-context.ts";
import type { SensorLinks } from "./sensor-links.ts";
import type { TaskLinks } from "./task-links.ts";

/** The parts of a run that messages are for. */
export interface Recipients extends RunContext {
  readonly gossip: Gossip;
  readonly replica: CheckpointReplica;
  readonly costs: CostExchange;
  readonly taskLinks: ReadonlyMap<string, TaskLinks>;
  readonly sensorLinks: ReadonlySet<SensorLinks>;
  outboxOf(channel: Channel | undefined): Outbox | undefined;
  serverOf(node: string, copy?: number): CallServer;
}

/** These hold whichever version each end runs. The rest are ignored across versions, and are sent again. */
export const ACROSS_VERSIONS: ReadonlySet<RunMessageType> = new Set([
  "route.table",
  "route.store",
  "route.stored",
  "route.recall",
  "route.recalled",
  "route.log",
  "route.logged",
]);

type Handlers = {
  readonly [Type in RunMessageType]: (to: Recipients, body: Body<Type>, from: PeerId) => void;
};

/**
 * Learns a node's owner from a message that is from or for it, and says whether that owner is still the current
 * one.
 */
function isOwner(
  { state, gossip }: Recipients,
  node: string,
  epoch: number,
  peer: PeerId,
  from: PeerId,
): boolean {
  if (state.ownerOf(node)?.epoch !== epoch) state.setOwner({ node, epoch, peer, state: "held", readyFor: 0 });
  const owner = state.ownerOf(node);
  if (owner?.epoch === epoch && owner.state !== "vacated") return true;
  gossip.ask(from);
  return false;
}

function linksAt({ taskLinks }: Recipients, node: string, epoch: number): TaskLinks | undefined {
  const links = taskLinks.get(node);
  return links?.epoch === epoch ? links : undefined;
}

/** Takes each message about a run to the part that it is for. */
export const HANDLERS: Handlers = {
  "route.table": ({ gossip }, table, from) => gossip.onTable(table, from),
  "route.data"(to, data, from) {
    const channel = to.graph.inputs(data.node)[data.input];
    expectWellFormed(channel, "there is no such input");
    if (
      isOwner(to, channel.from, data.stream, from, from) &&
      isOwner(to, channel.to, data.target, to.self, from)
    )
      linksAt(to, data.node, data.target)?.onData(data);
  },
  "route.ack"(to, ack, from) {
    if (isOwner(to, ack.node, ack.target, from, from))
      to.outboxOf(to.graph.inputs(ack.node)[ack.input])?.onAck(ack);
  },
  "route.store"(to, store, from) {
    if (isOwner(to, store.node, store.epoch, from, from)) to.replica.onStore(store, from);
  },
  "route.stored": (to, answer, from) => linksAt(to, answer.node, answer.epoch)?.onStored(answer, from),
  "route.log"(to, { node, log }, from) {
    if (isOwner(to, node, log.epoch, from, from)) to.replica.onLog(node, log, from);
  },
  "route.logged"({ sensorLinks }, answer, from) {
    for (const links of sensorLinks) links.takeover?.log.onLogged(answer, from);
  },
  "route.recall"(to, recall, from) {
    if (isOwner(to, recall.node, recall.epoch, from, from)) to.replica.onRecall(recall, from);
  },
  "route.recalled"(to, answer, from) {
    linksAt(to, answer.node, answer.epoch)?.recalling?.onRecalled(answer, from);
    for (const links of to.sensorLinks) links.takeover?.recalling?.onRecalled(answer, from);
  },
  "route.reached"({ sensorLinks }, reached, from) {
    for (const links of sensorLinks) links.onReached(reached, from);
  },
  "route.call"(to, { node, epoch, copy, call, batch, behavior: rank }, from) {
    const { behaviors, routing, parallel = 0 } = to.run.planning.node(node);
    const [parcel] = unpackParcels(batch);
    const behavior = behaviors[rank];
    const isShared = copy === undefined ? routing.scheme === "spread" : copy < parallel;
    expectWellFormed(parcel && behavior && isShared, "no such call can be made");
    const answer = (outcome?: PackedOutcome): void =>
      to.post(from, "route.result", { node, epoch, copy, call, outcome });
    const isWilling = to.offers(node) || from === to.self;
    const server = isWilling ? to.serverOf(node, copy) : undefined;
    const id = `${epoch} ${call}`;
    if (copy !== undefined && server?.isWorkingOn(id))
      to.post(from, "route.result", { node, epoch, copy, call, isUnderWay: true });
    else if (!server?.offer({ ...parcel, id, behavior, answer })) answer();
  },
  "route.result"(to, result, from) {
    const executor = linksAt(to, result.node, result.epoch)?.task.executor;
    for (const spread of spreadExecutorsIn(executor))
      if (spread.copy === result.copy) spread.onResult(result, from);
  },
  "route.costs": ({ costs }, report, from) => costs.onCosts(report, from),
  "route.shed": ({ costs }, order) => costs.onShed(order),
  "route.survey": ({ costs }, _, from) => costs.onSurvey(from),
  "route.surveyed": ({ costs }, answer, from) => costs.onSurveyed(answer, from),
  "route.loose"(to, { node, receipts, outcome }) {
    const task = to.taskLinks.get(node)?.task;
    // The senders count what is not confirmed.
    if (task?.phase !== "running" || !(task.executor instanceof Collector)) return;
    if (outcome) task.executor.onLoose(outcome);
    else to.ledger.lose(node, "overflow", 1);
    for (const receipt of receipts) {
      const sender = to.state.ownerOf(to.graph.inputs(node)[receipt.input]?.from ?? "");
      if (sender) to.post(sender.peer, "route.collected", { node, receipt });
    }
  },
  "route.collected"(to, { node, receipt }) {
    const outbox = to.outboxOf(to.graph.inputs(node)[receipt.input]);
    if (outbox instanceof DansOutbox) outbox.onCollected(receipt);
  },
};
