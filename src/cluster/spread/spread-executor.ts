import { Deque } from "../../core/deque.ts";
import { hashText } from "../../core/hash.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import type { Executor, ExecutorSetup } from "../../engine/task/executor.ts";
import { KeyTable } from "../../engine/task/key-table.ts";
import { ParallelExecutor } from "../../engine/task/parallel-executor.ts";
import { type Parcel, packParcels } from "../channel/batch.ts";
import { ranked } from "../election/election.ts";
import type { Body } from "../run/messages.ts";
import type { RunContext } from "../run/run-context.ts";
import type { PeerId } from "../substrate.ts";
import { type Result, readOutcome } from "./outcome.ts";

/** One call being worked on, and two behind it, so that a worker is never idle while the owner is busy. */
const LEAST_DEPTH = 3;
export const MOST_DEPTH = 256;
/** How far quick workers may get ahead of a slow one, as a multiple of all their depths. */
const REORDERING = 4;
/** In calls. */
const OWNER_HANDICAP = 1.5;
const MOST_BYTES = 64 * 2 ** 20;
const LEFT_ALONE_FOR = SECOND;
const LONGEST_REST = 60 * SECOND;
/** A copy that moves must open its operator again, so it stays with its peer through a few lost messages. */
const RETRIES_OF_COPY = 4;

interface Call extends Parcel {
  readonly number: number;
  readonly bytes: number;
  progressBefore: Micros;
  outcome?: { readonly results: readonly Result[]; readonly drops: readonly string[] };
}

interface Worker {
  readonly peer: PeerId;
  /** In the order that they were sent, which is the order of its answers. */
  calls: Call[];
  /** Its time for one call, as a moving mean. */
  busy: Micros | undefined;
  heardAt: Micros;
  retries: number;
  restsUntil: Micros;
}

/** Those of a task's executors that send calls to other peers. */
export function spreadExecutorsIn(executor: Executor | undefined): SpreadExecutor[] {
  const all = executor instanceof ParallelExecutor ? executor.executors : [executor];
  return all.filter((each) => each instanceof SpreadExecutor);
}

/**
 * Runs a stateless operator on a whole pool: each call goes to the member that should finish it first. As a copy
 * of a parallel node it keeps to one member, so that the node's copies are on as many peers as there are.
 */
export class SpreadExecutor implements Executor {
  filtered = 0;
  measuresAll = false;
  readonly keys = new KeyTable(() => {});
  private readonly context: RunContext;
  private readonly epoch: number;
  private readonly setup: ExecutorSetup;
  private readonly workers = new Map<PeerId, Worker>();
  private calls = new Deque<Call>();
  private unassigned: Call[] = [];
  private numbers = 0;
  private bytes = 0;
  private progress: Micros = -Infinity;
  private ending = false;

  constructor(context: RunContext, epoch: number, setup: ExecutorSetup) {
    this.context = context;
    this.epoch = epoch;
    this.setup = setup;
  }

  get copy(): number | undefined {
    return this.setup.copy;
  }

  get pending(): number {
    return this.calls.length;
  }

  get full(): boolean {
    let depths = 0;
    for (const worker of this.workers.values()) depths += this.depthOf(worker);
    return (
      this.unassigned.length > 0 ||
      this.bytes >= MOST_BYTES ||
      this.pending >= REORDERING * Math.max(1, depths)
    );
  }

  open(): void {
    this.tick();
  }

  /** Each call names its behavior, and the workers follow. */
  adjust(): void {}

  close(): void {}

  push(value: unknown, header: Header): void {
    const call = {
      value,
      header,
      number: this.numbers++,
      bytes: sizeOf(value),
      progressBefore: this.progress,
    };
    this.bytes += call.bytes;
    this.calls.push(call);
    this.unassigned.push(call);
    this.assign();
  }

  advance(time: Micros): void {
    this.progress = Math.max(this.progress, time);
    if (this.pending === 0) this.setup.ports.advance(time);
  }

  rewind(time: Micros): void {
    for (const call of this.calls) call.progressBefore = -Infinity;
    this.progress = time;
    this.setup.ports.rewind(time);
  }

  end(): void {
    this.ending = true;
    if (this.pending === 0) this.setup.ports.end();
  }

  abandon(): number {
    const { pending } = this;
    this.calls = new Deque();
    this.unassigned = [];
    this.bytes = 0;
    this.workers.clear();
    return pending;
  }

  neededProgress(): Micros {
    return Infinity;
  }

  get reached(): Micros {
    return this.progress;
  }

  restore(): void {}

  tick(): void {
    const { contacts, clock, self } = this.context;
    const now = clock.now();
    const members = new Set([self, ...this.context.members(this.setup.name)]);
    for (const peer of members) {
      contacts.watch(peer);
      if (this.workers.has(peer) || contacts.suspected(peer)) continue;
      this.workers.set(peer, {
        peer,
        calls: [],
        busy: undefined,
        heardAt: now,
        retries: 0,
        restsUntil: -Infinity,
      });
    }
    const timed = [...this.workers.values()].flatMap(({ busy }) => busy ?? []);
    // A copy asks the same peer again, which makes the call only once, so it need not wait long.
    const isCopy = this.copy !== undefined;
    const untimed = timed.length > 0 ? Math.max(...timed) : isCopy ? 0 : SECOND;
    for (const worker of this.workers.values()) {
      const { peer, calls, busy = untimed, retries } = worker;
      const isOverdue = now - worker.heardAt > (contacts.retryAfter(peer) + 4 * busy) * (1 + retries);
      if (!members.has(peer) || contacts.suspected(peer)) {
        this.takeBack(worker, calls.length);
        this.workers.delete(peer);
      } else if (calls.length > 0 && isOverdue) {
        // A member may answer pings and never a call, as one does that runs another version or no part of this run.
        if (peer !== self && (!isCopy || retries >= RETRIES_OF_COPY))
          worker.restsUntil = now + Math.min(LEFT_ALONE_FOR * 2 ** retries, LONGEST_REST);
        worker.retries++;
        this.takeBack(worker, calls.length);
      }
    }
    this.assign();
    this.setup.onSettled();
  }

  onResult({ call: number, outcome, isUnderWay }: Body<"route.result">, from: PeerId): void {
    const worker = this.workers.get(from);
    if (isUnderWay) {
      // Opening a model, or one slow call, is no reason to move the copy.
      if (worker) worker.retries = Math.min(worker.retries, RETRIES_OF_COPY - 1);
      return;
    }
    const call = this.calls.at(number - (this.calls.at(0)?.number ?? 0));
    const results = outcome ? readOutcome(outcome, this.setup.ports) : [];
    if (call && outcome && !call.outcome) {
      call.outcome = { results, drops: outcome.drops };
      this.setup.onMeasured(call.value, call.header, outcome.busy);
    }
    if (worker) {
      worker.heardAt = this.context.clock.now();
      worker.retries = 0;
      if (outcome) worker.busy = (3 * (worker.busy ?? outcome.busy) + outcome.busy) / 4;
      worker.restsUntil = outcome ? -Infinity : worker.heardAt + LEFT_ALONE_FOR;
      // Calls before this one that have no answer were lost on the way.
      this.takeBack(worker, worker.calls.findIndex((other) => other.number === number) + 1);
    }
    this.release();
    this.assign();
    this.setup.onSettled();
  }

  private depthOf({ peer, busy }: Worker): number {
    if (busy === undefined) return 1;
    const inFlight = (this.context.contacts.roundTrip(peer) + MILLISECOND) / Math.max(1, busy);
    return Math.min(MOST_DEPTH, LEAST_DEPTH * this.setup.concurrency + Math.floor(inFlight));
  }

  private takeBack(worker: Worker, count: number): void {
    const unanswered = worker.calls.splice(0, count).filter(({ outcome }) => !outcome);
    if (unanswered.length > 0)
      this.unassigned = [...this.unassigned, ...unanswered].sort((a, b) => a.number - b.number);
  }

  private assign(): void {
    const { epoch, copy } = this;
    const node = this.setup.name;
    for (let call = this.unassigned[0]; call; call = this.unassigned[0]) {
      const worker = call.outcome ? undefined : copy === undefined ? this.quickest() : this.homeOf(copy);
      if (!worker && !call.outcome) return;
      this.unassigned.shift();
      if (!worker) continue;
      if (worker.calls.push(call) === 1) worker.heardAt = this.context.clock.now();
      const { planning } = this.context.run;
      const behavior = planning.node(node).behaviors.indexOf(planning.behaviorOf(node));
      this.context.post(worker.peer, "route.call", {
        node,
        epoch,
        copy,
        call: call.number,
        behavior,
        batch: packParcels([call]),
      });
    }
  }

  /** Copies are dealt out to the owner and then to the others. It gives nothing while that peer has no room. */
  private homeOf(copy: number): Worker | undefined {
    const { clock, self } = this.context;
    const now = clock.now();
    const others = [...this.workers.values()].filter(
      ({ peer, restsUntil }) => peer !== self && restsUntil <= now,
    );
    const peers = [
      self,
      ...ranked(
        others.map(({ peer }) => peer),
        hashText(this.setup.name),
      ),
    ];
    const worker = this.workers.get(peers[copy % peers.length] as PeerId);
    return worker && worker.restsUntil <= now && worker.calls.length < this.depthOf(worker)
      ? worker
      : undefined;
  }

  private quickest(): Worker | undefined {
    const { clock, contacts, self } = this.context;
    const now = clock.now();
    let best: Worker | undefined;
    let least = Infinity;
    for (const worker of this.workers.values()) {
      if (worker.restsUntil > now || worker.calls.length >= this.depthOf(worker)) continue;
      const { peer, calls, busy = 0 } = worker;
      // A call here holds up all that goes to the others and comes back from them.
      const finish =
        (calls.length + 1) * busy + (peer === self ? OWNER_HANDICAP * busy : contacts.roundTrip(peer));
      if (finish < least) [best, least] = [worker, finish];
    }
    return best;
  }

  private release(): void {
    const { ports, log } = this.setup;
    for (let first = this.calls.at(0); first?.outcome; first = this.calls.at(0)) {
      const { results, drops } = first.outcome;
      this.calls.shift();
      this.bytes -= first.bytes;
      for (const { value, header, outlet } of results) outlet.push(value, header);
      for (const reason of drops) log.drop(reason);
      if (results.length + drops.length === 0) this.filtered++;
      ports.advance(this.calls.at(0)?.progressBefore ?? this.progress);
    }
    if (this.ending && this.pending === 0) ports.end();
  }
}
