import type { Micros } from "../../core/time.ts";
import type { Quorum } from "../membership/quorum.ts";
import type { Body } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import { holdOf } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { sensorPeersOf } from "./recall.ts";
import { Retries } from "./retries.ts";

/** A checkpoint with the keys that have changed, or one slice of the keys that must go before it. */
type Stored = Pick<Body<"route.store">, "serial" | "keys" | "checkpoint">;

/**
 * One owner's way to its node's keepers. A checkpoint is safe once all of them have it, so any one of them can
 * give it to the next owner, and in doing so stops the last from making another safe.
 */
export class CheckpointStore {
  private readonly context: RunContext;
  private readonly quorum: Quorum;
  private readonly node: string;
  private readonly epoch: number;
  private readonly startedAt: Micros;
  private readonly retries: Retries;
  private readonly answered = new Set<PeerId>();
  private serial = 0;
  private isRefused = false;

  constructor(context: RunContext, quorum: Quorum, node: string, epoch: number) {
    this.context = context;
    this.quorum = quorum;
    this.node = node;
    this.epoch = epoch;
    this.startedAt = context.clock.now();
    this.retries = new Retries(context);
  }

  /** The peers of the node's sensors, and one more, since those may be lost together with this one. */
  keepers(): PeerId[] {
    const { origin } = this.context;
    const peers = sensorPeersOf(this.context, this.node);
    const backup = peers.includes(origin ?? "")
      ? undefined
      : this.quorum.backups().find((peer) => !peers.includes(peer));
    return backup === undefined ? peers : [...peers, backup];
  }

  /** Sends it to the keepers that lack it. It is `refused` if one of them lacks the keys that it builds on. */
  store(stored: Stored): "safe" | "waiting" | "refused" {
    const { node, epoch, context, answered } = this;
    if (stored.serial !== this.serial) {
      this.serial = stored.serial;
      this.isRefused = false;
      this.retries.reset();
      answered.clear();
    }
    if (this.isRefused) return "refused";
    const awaited = this.keepers().filter((peer) => !answered.has(peer) && !context.contacts.suspected(peer));
    for (const peer of awaited)
      if (this.retries.isDue(peer, stored)) context.post(peer, "route.store", { node, epoch, ...stored });
    const isSafe =
      awaited.length === 0 &&
      answered.size > 0 &&
      context.graph.sensorsOf(node).every((sensor) => this.isServed(sensor));
    return isSafe ? "safe" : "waiting";
  }

  onStored({ serial, lacksKeys }: Body<"route.stored">, from: PeerId): void {
    if (serial !== this.serial) return;
    if (lacksKeys) this.isRefused = true;
    else this.answered.add(from);
  }

  /** A sensor that has died, or has been away for longer than `hold`, holds nobody up. */
  private isServed(sensor: string): boolean {
    const { state, contacts, clock, mode } = this.context;
    const owner = state.ownerOf(sensor);
    if (owner && this.answered.has(owner.peer)) return true;
    const away = !owner
      ? clock.now() - this.startedAt
      : contacts.isDead(owner.peer)
        ? Infinity
        : contacts.silence(owner.peer);
    return away > holdOf(this.context, this.node) && (mode !== "recorded" || owner?.state === "done");
  }
}
