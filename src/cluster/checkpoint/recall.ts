import { copyRecord } from "../../engine/task/key-changes.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { Quorum } from "../membership/quorum.ts";
import type { Body, Checkpoint, Log } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import { holdOf } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { isNewer } from "./checkpoint-replica.ts";
import { Retries } from "./retries.ts";

type Answer = Body<"route.recalled">;

/** What a node's earlier owners left. */
export interface Recalled {
  readonly checkpoint: Checkpoint | undefined;
  readonly keys: KeyRecord[];
  readonly log: Log | undefined;
}

/** The peers of a node's sensors. */
export function sensorPeersOf({ graph, state }: RunContext, node: string): PeerId[] {
  return [...new Set(graph.sensorsOf(node).flatMap((sensor) => state.ownerOf(sensor)?.peer ?? []))];
}

function rankOf({ checkpoint, log }: Answer): Pick<Checkpoint, "epoch" | "serial"> {
  return checkpoint ?? { epoch: log?.epoch ?? 0, serial: log ? log.from + log.ports.length : 0 };
}

/** A new owner's search for the newest checkpoint or log. It asks every keeper, and takes the keys from the best. */
export class Recall {
  private readonly context: RunContext;
  private readonly quorum: Quorum;
  private readonly node: string;
  private readonly epoch: number;
  private readonly retries: Retries;
  private readonly answers = new Map<PeerId, Answer>();
  private best: { peer: PeerId; answer: Answer; keys: KeyRecord[]; isWhole: boolean } | undefined;

  constructor(context: RunContext, quorum: Quorum, node: string, epoch: number) {
    this.context = context;
    this.quorum = quorum;
    this.node = node;
    this.epoch = epoch;
    this.retries = new Retries(context);
  }

  /** Asks those that are due, and gives nothing until every keeper that can be reached has answered. */
  advance(): Recalled | undefined {
    const { context, answers } = this;
    if (this.best && !this.best.isWhole && context.contacts.suspected(this.best.peer)) {
      answers.delete(this.best.peer);
      this.best = undefined;
    }
    this.best ??= this.choose();
    const { best } = this;
    if (best && !best.isWhole) this.ask(best.peer, best.keys.length);
    return best?.isWhole
      ? { checkpoint: best.answer.checkpoint, keys: best.keys, log: best.answer.log }
      : undefined;
  }

  onRecalled(answer: Answer, from: PeerId): void {
    const { best } = this;
    if (answer.node !== this.node || answer.epoch !== this.epoch) return;
    if (answer.from === 0) this.answers.set(from, answer);
    else if (from === best?.peer && answer.from === best.keys.length) {
      for (const record of answer.keys) best.keys.push(this.own(record, from));
      best.isWhole = answer.isLast;
      this.retries.reset();
    }
    this.context.run.wake();
  }

  private choose(): Recall["best"] {
    const { context, answers, node } = this;
    const sensorPeers = sensorPeersOf(context, node);
    const keepers = [...new Set([...sensorPeers, ...this.quorum.keepers()])].filter(
      (peer) => !answers.has(peer),
    );
    for (const peer of keepers) context.contacts.watch(peer);
    const awaited = keepers.filter((peer) => !context.contacts.suspected(peer));
    for (const peer of awaited) this.ask(peer, 0);
    const [peer, answer] =
      [...answers].sort(([, a], [, b]) => (isNewer(rankOf(a), rankOf(b)) ? -1 : 1))[0] ?? [];
    // A sensor's peer that is only cut off may be running the node itself, and have a newer checkpoint. An actuator
    // cannot be, for want of the lease.
    const isLost = (each: PeerId): boolean =>
      context.contacts.isDead(each) || context.contacts.silence(each) > holdOf(context, node);
    const mayDoWithout = context.graph.outputs(node).length === 0 || sensorPeers.every(isLost);
    const isSure =
      sensorPeers.some((each) => answers.has(each)) || (mayDoWithout && answer?.checkpoint !== undefined);
    if (awaited.length > 0 || !isSure || peer === undefined || !answer) return undefined;
    this.retries.reset();
    return {
      peer,
      answer,
      keys: answer.keys.map((record) => this.own(record, peer)),
      isWhole: answer.isLast,
    };
  }

  /** What this peer keeps itself has not been copied by a link. */
  private own(record: KeyRecord, from: PeerId): KeyRecord {
    return from === this.context.self ? copyRecord(record) : record;
  }

  private ask(peer: PeerId, from: number): void {
    const { node, epoch } = this;
    if (this.retries.isDue(peer)) this.context.post(peer, "route.recall", { node, epoch, from });
  }
}
