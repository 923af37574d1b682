import { KEYS_PER_SLICE, KeyCopy } from "../../engine/task/key-changes.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Body, Checkpoint, Log } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import { LogCopy } from "../sources/log-copy.ts";
import type { PeerId } from "../substrate.ts";
import { passageOf } from "./passage.ts";

/** Larger than a checkpoint's slices, because the node cannot start until it has them all. */
const KEYS_PER_RECALL = 3 * KEYS_PER_SLICE;

type Numbered = Pick<Checkpoint, "epoch" | "serial">;

export function isNewer({ epoch, serial }: Numbered, other: Numbered | undefined): boolean {
  return !other || (epoch - other.epoch || serial - other.serial) > 0;
}

interface Kept {
  /** Of the last message that was taken in. */
  last: Numbered | undefined;
  checkpoint: Checkpoint | undefined;
  readonly keys: KeyCopy;
  readonly log: LogCopy;
  /** The keys as a list for a new owner, the slice that it was last sent, and whether that may yet arrive. */
  recall?: { epoch: number; keys: KeyRecord[]; from: number; isOnItsWay(): boolean };
}

/**
 * Holds other owners' checkpoints and sensors' logs. It is given only the messages of the latest owner known, so
 * once it has answered one, no earlier one can use it.
 */
export class CheckpointReplica {
  private readonly context: RunContext;
  private readonly onKeeping: () => void;
  private readonly nodes = new Map<string, Kept>();

  constructor(context: RunContext, onKeeping: () => void) {
    this.context = context;
    this.onKeeping = onKeeping;
  }

  onStore({ node, epoch, serial, keys, checkpoint }: Body<"route.store">, from: PeerId): void {
    const kept = this.keptFor(node);
    const isNews = isNewer({ epoch, serial }, kept.last);
    const follows = keys.serial === 0 || kept.last?.epoch === epoch;
    const lacksKeys = isNews && !(follows && kept.keys.apply(keys));
    if (isNews && !lacksKeys) {
      kept.last = { epoch, serial };
      kept.checkpoint = checkpoint ?? kept.checkpoint;
      kept.recall = undefined;
    }
    this.onKeeping();
    this.context.post(from, "route.stored", { node, epoch, serial, lacksKeys });
  }

  onLog(node: string, log: Log, from: PeerId): void {
    const to = this.keptFor(node).log.add(log);
    this.context.post(from, "route.logged", { node, epoch: log.epoch, to });
    this.onKeeping();
  }

  /** The asker cannot know how large the answer is, and asks again while that is still on its way. */
  onRecall({ node, epoch, from: first }: Body<"route.recall">, from: PeerId): void {
    const { context } = this;

    const kept = this.keptFor(node);
    const { recall, checkpoint } = kept;
    if (recall?.epoch === epoch && recall.from === first && recall.isOnItsWay()) return;
    const all = recall?.epoch === epoch ? recall.keys : [...kept.keys.records.values()];
    const keys = all.slice(first, first + KEYS_PER_RECALL);
    const isLast = first + KEYS_PER_RECALL >= all.length;
    const answer = {
      node,
      epoch,
      from: first,
      keys,
      isLast,
      ...(first === 0 && { checkpoint, log: kept.log.contents(), inputLogs: this.logsFor(node) }),
    };
    kept.recall = {
      epoch,
      keys: all,
      from: first,
      isOnItsWay: passageOf(context, from, answer),
    };
    context.post(from, "route.recalled", answer);
  }

  /** A node that an edit removes, and a later one brings back, starts afresh. */
  forgetRemoved(): void {
    for (const node of this.nodes.keys()) if (!this.context.graph.find(node)) this.nodes.delete(node);
  }

  private logsFor(node: string): [string, Log][] {
    const senders = new Set(this.context.graph.inputs(node).map(({ from }) => from));
    return [...senders].flatMap((sender): [string, Log][] => {
      const log = this.nodes.get(sender)?.log.contents();
      return log ? [[sender, log]] : [];
    });
  }

  private keptFor(node: string): Kept {
    const kept = this.nodes.get(node) ?? {
      last: undefined,
      checkpoint: undefined,
      keys: new KeyCopy(),
      log: new LogCopy(),
    };
    this.nodes.set(node, kept);
    return kept;
  }
}
