import { sizeOf } from "../../core/size.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Counts } from "../../engine/observe/stats.ts";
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
  private readonly checkpoints = new Map<string, Checkpoint>();
  private readonly unshared = new Set<string>();
  /** By node, the last owner that was sent its checkpoint, and when that should have arrived. */
  private readonly recalls = new Map<string, { readonly epoch: number; readonly arrivesAt: Micros }>();
  /** What each sensor's last owner had counted, and what was last sent of those that run here. */
  private readonly sensorCounts = new Map<string, Counts>();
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

  countsOf(sensor: string): Counts | undefined {
    return this.sensorCounts.get(sensor);
  }

  onCounts({ node, counts }: Body<"route.counts">): void {
    if (counts.received >= (this.countsOf(node)?.received ?? 0)) this.sensorCounts.set(node, counts);
  }

  /** A node that an edit removes, and a later one brings back, starts afresh. */
  forgetRemoved(): void {
    for (const table of [this.checkpoints, this.unshared, this.recalls, this.sensorCounts]) {
      for (const node of table.keys()) if (!this.context.graph.find(node)) table.delete(node);
    }
  }

  /** Copies what has changed to the peers that would take over the sensors. Nothing waits for these copies. */
  share(findStandbys: () => readonly PeerId[], urgent: boolean): void {
    const { clock, graph, run, post } = this.context;
    const now = clock.now();
    if (now < this.shareAt && !urgent) return;
    const standbys = findStandbys();
    const sharesAll = urgent || standbys.join() !== this.standbys;
    const nodes = [...(sharesAll ? this.checkpoints.keys() : this.unshared)];
    for (const node of graph.sensors) {
      const counts = run.tasks.find(node)?.stats();
      if (!counts || (!sharesAll && counts.received === this.countsOf(node)?.received)) continue;
      this.sensorCounts.set(node, counts);
      for (const peer of standbys) post(peer, "route.counts", { node, counts });
    }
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
