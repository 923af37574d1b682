import { copyRecord } from "../../engine/task/key-changes.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import type { LinksHost } from "../run/links-host.ts";
import type { Body, Checkpoint, Log } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import { holdOf } from "../run/run-context.ts";
import type { LogEntry } from "../sources/log-copy.ts";
import { entriesOf } from "../sources/log-copy.ts";
import type { PeerId } from "../substrate.ts";
import { isNewer } from "./checkpoint-replica.ts";
import { Retries } from "./retries.ts";

type Answer = Body<"route.recalled">;

/** What a node's earlier owners left. */
interface Recalled {
  readonly checkpoint: Checkpoint | undefined;
  readonly keys: KeyRecord[];
  readonly log: Log | undefined;
  /** For each sensor that the node reads and whose peer is lost, the objects that nodes may need again. */
  readonly logsOfLost: ReadonlyMap<string, LogEntry[]>;
}

/** The peers of a node's sensors. */
export function sensorPeersOf({ graph, state }: RunContext, node: string): PeerId[] {
  return [...new Set(graph.sensorsOf(node).flatMap((sensor) => state.ownerOf(sensor)?.peer ?? []))];
}

function endOf({ from, ports }: Log): number {
  return from + ports.length;
}

function rankOf({ checkpoint, log }: Answer): Pick<Checkpoint, "epoch" | "serial"> {
  return checkpoint ?? { epoch: log?.epoch ?? 0, serial: log ? endOf(log) : 0 };
}

/** A new owner's search for the newest checkpoint or log. It asks every keeper, and takes the keys from the best. */
export class Recall {
  private readonly context: RunContext;
  private readonly host: LinksHost;
  private readonly node: string;
  private readonly epoch: number;
  private readonly retries: Retries;
  private readonly answers = new Map<PeerId, Answer>();
  private best: { peer: PeerId; answer: Answer; keys: KeyRecord[]; isWhole: boolean } | undefined;

  constructor(context: RunContext, host: LinksHost, node: string, epoch: number) {
    this.context = context;
    this.host = host;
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
      ? {
          checkpoint: best.answer.checkpoint,
          keys: best.keys,
          log: best.answer.log,
          logsOfLost: this.logsOfLost(),
        }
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
    // The owner that was replaced has left its checkpoints with others.
    const others = this.host.quorum
      .keepers()
      .filter((peer) => peer !== this.host.lostOwners.of(node)?.peer || peer === context.self);
    const keepers = [...new Set([...sensorPeers, ...others])].filter((peer) => !answers.has(peer));
    for (const peer of keepers) context.contacts.watch(peer);
    const awaited = keepers.filter((peer) => !context.contacts.suspected(peer));
    for (const peer of awaited) this.ask(peer, 0);
    const [peer, answer] =
      [...answers].sort(([, a], [, b]) => (isNewer(rankOf(a), rankOf(b)) ? -1 : 1))[0] ?? [];
    // A sensor's peer that is only cut off may be running the node itself, and have a newer checkpoint. An actuator
    // cannot be, for want of the lease.

    const mayDoWithout =
      context.graph.outputs(node).length === 0 || sensorPeers.every((each) => this.isLost(each));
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

  private isLost(peer: PeerId): boolean {
    const { context, node } = this;
    return context.contacts.isDead(peer) || context.contacts.silence(peer) > holdOf(context, node);
  }

  private logsOfLost(): Recalled["logsOfLost"] {
    const logs = [...this.answers.values()].flatMap(({ inputLogs = [] }) => inputLogs);
    const ofLost = logs.filter(([sensor, { epoch }]) => {
      const owner = this.context.state.ownerOf(sensor);
      return owner?.epoch === epoch && this.isLost(owner.peer);
    });
    // A map keeps the last entry for each sensor, so the log that reaches furthest goes last.
    ofLost.sort(([, a], [, b]) => endOf(a) - endOf(b));
    return new Map(
      ofLost.map(([sensor, log]) => [sensor, entriesOf(log).slice(Math.max(0, log.floor - log.from))]),
    );
  }

  /** A record from this peer's own replica came through no link, so it is copied before a task can change it. */
  private own(record: KeyRecord, from: PeerId): KeyRecord {
    return from === this.context.self ? copyRecord(record) : record;
  }

  private ask(peer: PeerId, from: number): void {
    const { node, epoch } = this;
    if (this.retries.isDue(peer)) this.context.post(peer, "route.recall", { node, epoch, from });
  }
}
