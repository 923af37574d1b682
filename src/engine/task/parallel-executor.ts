import { Deque } from "../../core/deque.ts";
import { allOf, type Eventually } from "../../core/eventually.ts";
import { Heap } from "../../core/heap.ts";
import type { Params } from "../../core/params.ts";
import { sizeOf } from "../../core/size.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { Copies, type Copy } from "./copies.ts";
import type { Job, JobOutcome } from "./copy-operator.ts";
import type { Executor, ExecutorSetup, ExecutorSnapshot } from "./executor.ts";
import { type KeyRecord, KeyTable, warnOfForgetting } from "./key-table.ts";

/** For each copy. Looking ahead finds work for the others, but what has been taken is out of the queue's reach. */
const MOST_HELD = { recorded: 64, timed: 16 };
const MOST_BYTES = 64 * 2 ** 20;

/** A call whose place in the order is known when it is asked for, which a timer's is not. */
interface Step extends Omit<Job, "record"> {
  readonly chain: Chain;
  readonly bytes: number;
  /** The progress that came before it. */
  readonly progress: Micros;
  /** Timers up to this time fire before it, whatever their key. */
  readonly after: Micros;
}

/** One key's calls whose results have yet to leave. They are made one at a time, each from the record before it. */
interface Chain {
  readonly key: Header["key"];
  readonly copy: Copy;
  /** As the calls so far have left it. */
  record: KeyRecord | undefined;
  readonly waiting: Step[];
  isRunning: boolean;
  readonly done: { readonly outcome: JobOutcome; readonly step: Step | undefined }[];
  /** Its entry among the timers that are due. Any other entry for it is out of date. */
  due: DueTimer | undefined;
}

interface DueTimer {
  readonly time: Micros;
  readonly chain: Chain;
}

/**
 * Runs a node with `parallel`: its keys are shared among copies of its operator, with the output of one.
 *
 * - State and timers stay here, and each job takes its key's record along. So checkpoints, saved state and counts
 *   are those of any other task, and do not depend on the number of copies.
 * - Keys are independent, so each one's calls run as soon as they are known, ahead of other keys'.
 * - Outcomes are committed, to `keys` and the ports, in the order in which a `LocalExecutor` makes those calls.
 */
export class ParallelExecutor implements Executor {
  filtered = 0;
  readonly keys: KeyTable;
  reached: Micros = -Infinity;
  private readonly setup: ExecutorSetup;
  private readonly copies: Copies;
  /** Then no call depends on another, and any copy may take any object. */
  private readonly isStateless: boolean;
  private readonly chains = new Map<Header["key"], Chain>();
  private readonly due = new Heap<DueTimer>((a, b) =>
    a.time === b.time ? (a.chain.key ?? "") < (b.chain.key ?? "") : a.time < b.time,
  );
  private steps = new Deque<Step>();
  private bytes = 0;
  private progress: Micros = -Infinity;
  /** A rewind waits for all calls before it, and what comes after it waits here too. */
  private postponed: (() => void)[] = [];
  private phase: "running" | "ending" | "flushing" | "ending copies" | "ended" = "running";
  private isRestored = false;
  private isWorking = false;

  constructor(setup: ExecutorSetup, count: number, create: (setup: ExecutorSetup) => Executor) {
    const { stateless, onTimer, onEnd } = setup.operator;
    const onSettled = (): void => {
      this.work();
      setup.onSettled();
    };
    this.setup = setup;
    this.keys = new KeyTable(warnOfForgetting(setup.log));
    this.copies = new Copies({ ...setup, onSettled }, count, create);
    this.isStateless = stateless === true && !onTimer && !onEnd;
  }

  /** One for each copy. */
  get executors(): Executor[] {
    return this.copies.all.map(({ executor }) => executor);
  }

  get measuresAll(): boolean {
    return this.executors.every(({ measuresAll }) => measuresAll);
  }

  set measuresAll(all: boolean) {
    for (const executor of this.executors) executor.measuresAll = all;
  }

  get pending(): number {
    return Math.max(this.steps.length, this.chains.size);
  }

  get full(): boolean {
    const { all } = this.copies;
    if (this.postponed.length > 0) return true;
    if (this.bytes >= MOST_BYTES && this.steps.length >= 2 * all.length) return true;
    if (this.setup.mode === "recorded") return all.some(({ held }) => held >= MOST_HELD.recorded);
    return all.every(({ jobs }) => jobs > 0) || all.some(({ held }) => held >= MOST_HELD.timed);
  }

  async open(params: Params): Promise<void> {
    await allOf(this.executors.map(async (executor) => executor.open(params)));
    if (this.isRestored && this.setup.operator.onResume) this.addForEachKey("onResume");
    this.isRestored = false;
    this.work();
  }

  adjust(params: Params): void {
    for (const executor of this.executors) executor.adjust(params);
  }

  close(goesOn?: boolean): Eventually {
    return allOf(this.executors.map(async (executor) => executor.close(goesOn)));
  }

  dispose(): Eventually {
    return allOf(this.executors.map((executor) => executor.dispose?.()));
  }

  push(value: unknown, header: Header): void {
    const { progress } = this;
    const { time, key } = header;
    // On live input other keys may still have earlier objects to come, so only this key's timer is known due.
    const isLive = this.setup.mode === "live";
    if (!isLive) this.reached = Math.max(this.reached, time);
    const chain = this.isStateless ? this.newChain(key, this.copies.leastBusy()) : this.chainOf(key);
    const after = isLive ? progress : this.reached;
    this.add({ hook: "process", value, header, time, chain, bytes: sizeOf(value), progress, after });
    this.work();
  }

  advance(time: Micros): void {
    if (this.postponed.length > 0) this.postponed.push(() => this.advance(time));
    else {
      this.progress = Math.max(this.progress, time);
      this.reached = Math.max(this.reached, time);
    }
    this.work();
  }

  rewind(time: Micros): void {
    if (this.pending > 0 || this.postponed.length > 0) {
      this.postponed.push(() => this.rewind(time));
      return;
    }
    if (time < this.reached) this.keys.shiftTimers(time - this.reached);
    this.progress = this.reached = time;
    this.setup.ports.rewind(time);
  }

  end(): void {
    this.phase = "ending";
    this.work();
  }

  abandon(): number {
    const objects = [...this.steps].filter(({ hook }) => hook === "process").length;
    for (const { key } of this.chains.values()) {
      // Its timer may have been taken as due, and must be found again.
      const record = this.keys.find(key);
      if (record) this.keys.put(record);
    }
    this.chains.clear();
    this.due.clear();
    this.steps = new Deque();
    this.bytes = 0;
    for (const copy of this.copies.all) copy.abandon();
    return objects;
  }

  neededProgress(): Micros {
    return this.keys.nextTimer();
  }

  restore({ keys, reached }: ExecutorSnapshot): void {
    this.isRestored = true;
    this.keys.replaceAll(keys);
    this.reached = reached;
  }

  /** Timers up to this time fire, whatever else comes. */
  private get horizon(): Micros {
    if (this.phase !== "running" && this.phase !== "ending") return -Infinity;
    return Math.max(this.progress, this.steps.at(this.steps.length - 1)?.after ?? -Infinity);
  }

  private newChain(key: Header["key"], copy: Copy): Chain {
    const found = this.keys.find(key);
    const record = found && { state: found.state, timer: found.timer, header: found.header };
    return { key, copy, record, waiting: [], isRunning: false, done: [], due: undefined };
  }

  private chainOf(key: Header["key"]): Chain {
    const chain = this.chains.get(key) ?? this.newChain(key, this.copies.forKey(key));
    this.chains.set(key, chain);
    return chain;
  }

  private add(step: Step): void {
    const { chain } = step;
    this.steps.push(step);
    this.bytes += step.bytes;
    chain.copy.held++;
    chain.waiting.push(step);
    this.startNext(chain);
  }

  private addForEachKey(hook: "onEnd" | "onResume"): void {
    const alone = { hook, value: undefined, bytes: 0, progress: -Infinity, after: -Infinity };
    for (const { header } of this.keys.records())
      this.add({
        ...alone,
        header,
        time: Math.max(this.reached, header.time),
        chain: this.chainOf(header.key),
      });
  }

  /** Gives a chain's next call to its copy, if that call is known. */
  private startNext(chain: Chain): void {
    const { record, waiting } = chain;
    if (chain.isRunning) return;
    const [next] = waiting;
    const timer = record?.timer ?? Infinity;
    const timerIsFirst = next
      ? next.hook === "process" && timer <= Math.max(next.after, next.time)
      : chain.due !== undefined && chain.done.length === 0;
    const step = timerIsFirst ? undefined : waiting.shift();
    let job: Job;
    if (step) job = { hook: step.hook, value: step.value, header: step.header, time: step.time, record };
    else if (timerIsFirst && record)
      job = { hook: "onTimer", value: undefined, header: record.header, time: timer, record };
    else return;
    chain.isRunning = true;
    chain.copy.add(job, (given) => {
      // A timer that ends the thread would end each new one too.
      const kept = step ? record : record && { ...record, timer: undefined };
      const outcome = given ?? { results: [], record: kept, filtered: 0 };
      chain.isRunning = false;
      chain.record = outcome.record;
      chain.done.push({ outcome, step });
      this.startNext(chain);
    });
  }

  /** Does all that can be done now. A loop calls back in here from downstream, and is then served in its turn. */
  private work(): void {
    if (this.isWorking) return;
    this.isWorking = true;
    try {
      // Jobs go first, so that the copies are busy while results are dealt with downstream.
      while (this.sendJobs() || this.commitNext() || this.sendJobs() || this.goOnWhenIdle());
    } finally {
      this.isWorking = false;
    }
  }

  private sendJobs(): boolean {
    return this.copies.all.some((copy) => copy.sendOne());
  }

  private firstDue(): DueTimer | undefined {
    const { keys, due, horizon } = this;
    for (let record = keys.takeDue(horizon); record; record = keys.takeDue(horizon)) {
      const chain = this.chainOf(record.header.key);
      chain.due = { time: record.timer as Micros, chain };
      due.push(chain.due);
      this.startNext(chain);
    }
    for (let first = due.peek(); first && first.chain.due !== first; first = due.peek()) due.pop();
    return due.peek();
  }

  /** Lets the next call's results leave, if it has ended. False means that nothing has changed. */
  private commitNext(): boolean {
    const { ports } = this.setup;
    const due = this.firstDue();
    const first = this.steps.at(0);
    const safe = Math.min(first?.progress ?? this.progress, due?.time ?? Infinity);
    if (safe > ports.main.progress) {
      ports.advance(safe);
      return true;
    }
    const chain = due && due.time <= (first?.after ?? Infinity) ? due.chain : first?.chain;
    const call = chain?.done.shift();
    if (!chain || !call) return false;
    const { outcome, step } = call;
    if (step) {
      this.steps.shift();
      this.bytes -= step.bytes;
      chain.copy.held--;
    }
    chain.due = undefined;
    if (!chain.isRunning && chain.done.length === 0 && this.chains.get(chain.key) === chain)
      this.chains.delete(chain.key);
    if (outcome.record) this.keys.put(outcome.record);
    if (outcome.record?.timer !== undefined) this.setup.onTimerSet();
    this.filtered += outcome.filtered;
    for (const { port, value, header } of outcome.results) ports.named(port).push(value, header);
    return true;
  }

  /** Takes the next step towards a rewind or the end, once no call is under way. Says whether there was one. */
  private goOnWhenIdle(): boolean {
    const { operator, flushes, ports } = this.setup;
    if (this.pending > 0) return false;
    if (this.postponed.length > 0) for (const work of this.postponed.splice(0)) work();
    else if (this.phase === "ending") {
      this.phase = "flushing";
      if (operator.onEnd && flushes?.() !== false) this.addForEachKey("onEnd");
    } else if (this.phase === "flushing") {
      this.phase = "ending copies";
      for (const executor of this.executors) executor.end();
    } else if (this.phase === "ending copies" && this.copies.all.every(({ hasEnded }) => hasEnded)) {
      this.phase = "ended";
      ports.end();
    } else return false;
    return true;
  }
}
