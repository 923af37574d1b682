import type { Micros } from "../../core/time.ts";
import type { Body, Checkpoint } from "../run/messages.ts";
import { holdOf, type RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { isNewer, timeToSend } from "./checkpoint-replica.ts";

/**
 * One owner's way to its node's keepers. A checkpoint is safe once all of them have it, so any one of them can
 * give it to the next owner, and in doing so stops the last from making another safe.
 */
export class CheckpointStore {
  private readonly context: RunContext;
  private readonly node: string;
  private readonly epoch: number;
  private readonly startedAt: Micros;
  private readonly asked = new Map<PeerId, { readonly againAt: Micros; readonly times: number }>();
  private readonly answered = new Set<PeerId>();
  private checkpoint: Checkpoint | undefined;

  constructor(context: RunContext, node: string, epoch: number) {
    this.context = context;
    this.node = node;
    this.epoch = epoch;
    this.startedAt = context.clock.now();
  }

  /** The peers of the node's sensors. */
  keepers(): PeerId[] {
    const { graph, state } = this.context;
    return [...new Set(graph.sensorsOf(this.node).flatMap((sensor) => state.ownerOf(sensor)?.peer ?? []))];
  }

  /** Asks for the last checkpoint, and gives nothing until every keeper that can be reached has answered. */
  recall(): { readonly checkpoint: Checkpoint | undefined } | undefined {
    const { node, epoch, context } = this;
    const awaited = this.keepers().filter(
      (peer) => !this.answered.has(peer) && !context.contacts.suspected(peer),
    );
    for (const peer of awaited)
      if (this.isTimeToAsk(peer)) context.post(peer, "route.recall", { node, epoch });
    return awaited.length === 0 && this.answered.size > 0 ? { checkpoint: this.checkpoint } : undefined;
  }

  onRecalled({ checkpoint }: Body<"route.recalled">, from: PeerId): void {
    this.answered.add(from);
    if (checkpoint && isNewer(checkpoint, this.checkpoint)) this.checkpoint = checkpoint;
  }

  /** Sends a checkpoint to the keepers that lack it, and says whether it is safe. */
  store(checkpoint: Checkpoint): boolean {
    const { node, context } = this;
    if (checkpoint !== this.checkpoint) {
      this.checkpoint = checkpoint;
      this.asked.clear();
      this.answered.clear();
    }
    for (const peer of this.keepers()) {
      if (this.answered.has(peer) || context.contacts.suspected(peer)) continue;
      if (this.isTimeToAsk(peer, checkpoint))
        context.post(peer, "route.store", { node, checkpoint, spare: false });
    }
    return this.answered.size > 0 && context.graph.sensorsOf(node).every((sensor) => this.isServed(sensor));
  }

  onStored({ serial }: Body<"route.stored">, from: PeerId): void {
    if (serial === this.checkpoint?.serial && this.checkpoint.epoch === this.epoch) this.answered.add(from);
  }

  /** A sensor that has been away for longer than `hold` is outside the promise, and holds nobody up. */
  private isServed(sensor: string): boolean {
    const { state, contacts, clock, mode } = this.context;
    const owner = state.ownerOf(sensor);
    if (owner && this.answered.has(owner.peer)) return true;
    const away = owner ? contacts.silence(owner.peer) : clock.now() - this.startedAt;
    return away > holdOf(this.context, this.node) && (mode !== "recorded" || owner?.state === "done");
  }

  /** Copies of a large checkpoint would choke the link that the first is slow on, so each is given its time. */
  private isTimeToAsk(peer: PeerId, carried?: Checkpoint): boolean {
    const { context } = this;
    const now = context.clock.now();
    const { againAt, times } = this.asked.get(peer) ?? { againAt: -Infinity, times: 0 };
    if (now < againAt) return false;
    const passage = carried ? timeToSend(carried, context.backlog(peer)) : 0;
    const wait = Math.min(times + 1, 8) * context.contacts.retryAfter(peer) + passage;
    this.asked.set(peer, { againAt: now + wait, times: times + 1 });
    return true;
  }
}
