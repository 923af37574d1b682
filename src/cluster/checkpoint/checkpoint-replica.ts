import { sizeOf } from "../../core/size.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Body, Checkpoint } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";

/** What checkpoints may take of a link, unless a sender is waiting for one. */
const CHECKPOINT_BYTES_A_SECOND = 4 * 2 ** 20;
const SPARE_GAP = 250 * MILLISECOND;

export function timeToSend(checkpoint: Checkpoint | undefined, bytesAhead = 0): Micros {
  return ((sizeOf(checkpoint) + bytesAhead) / CHECKPOINT_BYTES_A_SECOND) * SECOND;
}

export function isNewer(checkpoint: Checkpoint, other: Checkpoint | undefined): boolean {
  if (!other || checkpoint.epoch !== other.epoch) return checkpoint.epoch > (other?.epoch ?? 0);
  return checkpoint.serial > other.serial;
}

/**
 * Holds nodes' checkpoints on the peer of one of their sensors, which the promise takes to stay up. It is
 * given only the messages of the latest owner known, so once it has answered one, no earlier one can use it.
 */
export class CheckpointReplica {
  private readonly context: RunContext;
  private readonly checkpoints = new Map<number, Checkpoint>();
  private readonly unshared = new Set<number>();
  /** By node, the last owner that was sent its checkpoint, and when that should have arrived. */
  private readonly recalls = new Map<number, { readonly epoch: number; readonly arrivesAt: Micros }>();
  private standbys = "";
  private shareAt: Micros = -Infinity;

  constructor(context: RunContext) {
    this.context = context;
  }

  onStore({ node, checkpoint, spare }: Body<"route.store">, from: PeerId): void {
    const { epoch, serial } = checkpoint;
    if (isNewer(checkpoint, this.checkpoints.get(node))) {
      this.checkpoints.set(node, checkpoint);
      this.unshared.add(node);
    }
    if (!spare) this.context.post(from, "route.stored", { node, epoch, serial });
  }

  /** The asker cannot know how large the answer is, and asks again while that is still on its way. */
  onRecall({ node, epoch }: Body<"route.recall">, from: PeerId): void {
    const { context } = this;
    const now = context.clock.now();
    const last = this.recalls.get(node);
    if (last?.epoch === epoch && now < last.arrivesAt) return;
    const checkpoint = this.checkpoints.get(node);
    this.recalls.set(node, { epoch, arrivesAt: now + timeToSend(checkpoint, context.backlog(from)) });
    context.post(from, "route.recalled", { node, epoch, checkpoint });
  }

  /** Copies what has changed to the peers that would take over the sensors. Nothing waits for these copies. */
  share(standbys: readonly PeerId[], urgent: boolean): void {
    const now = this.context.clock.now();
    if (now < this.shareAt && !urgent) return;
    const nodes = [
      ...(urgent || standbys.join() !== this.standbys ? this.checkpoints.keys() : this.unshared),
    ];
    this.standbys = standbys.join();
    this.unshared.clear();
    this.shareAt = now + SPARE_GAP;
    for (const node of nodes) {
      const checkpoint = this.checkpoints.get(node) as Checkpoint;
      this.shareAt += standbys.length * timeToSend(checkpoint);
      for (const peer of standbys) this.context.post(peer, "route.store", { node, checkpoint, spare: true });
    }
  }
}
