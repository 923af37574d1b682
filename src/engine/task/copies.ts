import { Deque } from "../../core/deque.ts";
import { hashText } from "../../core/hash.ts";
import type { Header } from "../../core/stream.ts";
import { changeHeader } from "../channel/headers.ts";
import { Ports } from "../channel/ports.ts";
import type { Job, JobOutcome } from "./copy-operator.ts";
import type { Executor, ExecutorSetup } from "./executor.ts";
import type { NodeLog } from "./node-log.ts";

/** So many keys are dealt out in turn, which shares a few evenly. For the rest, a hash does that as well. */
const MOST_KEYS_DEALT = 10_000;

interface Errand {
  readonly number: number;
  readonly job: Job;
  readonly onDone: (outcome: JobOutcome | undefined) => void;
  outcome?: JobOutcome;
}

/** One copy of a parallel node's operator, and the jobs that wait for it. */
export class Copy {
  readonly executor: Executor;
  /** Objects that are for this copy, and whose results have yet to leave the node. */
  held = 0;
  hasEnded = false;
  private waiting = new Deque<Errand>();
  private sent = new Deque<Errand>();
  private numbers = 0;

  constructor(setup: ExecutorSetup, create: (setup: ExecutorSetup) => Executor) {
    const ports = new Ports(Object.keys(setup.ports.counts()));
    // Progress leaves an executor after the results before it, so a job's number sent as progress marks its end.
    ports.main.connect({
      push: (outcome, { id }) => {
        const errand = this.sent.at(id - (this.sent.at(0)?.number ?? 0));
        if (errand) errand.outcome = outcome as JobOutcome;
      },
      advance: (number) => {
        while ((this.sent.at(0)?.number ?? Infinity) <= number) {
          const { onDone, outcome } = this.sent.shift() as Errand;
          onDone(outcome);
        }
      },
      rewind: () => {},
      end: () => {
        this.hasEnded = true;
      },
    });
    const onMeasured: ExecutorSetup["onMeasured"] = (job, _header, busy) => {
      const { hook, value, header } = job as Job;
      if (hook === "process") setup.onMeasured(value, header, busy);
    };
    this.executor = create({ ...setup, ports, onMeasured });
  }

  get jobs(): number {
    return this.waiting.length + this.sent.length;
  }

  /** `onDone` is given nothing if the job was dropped, as when its thread crashed. */
  add(job: Job, onDone: Errand["onDone"]): void {
    this.waiting.push({ number: ++this.numbers, job, onDone });
  }

  /** Gives the executor the next job if it has room, and says whether it did. */
  sendOne(): boolean {
    const errand = this.waiting.length > 0 && !this.executor.full && this.waiting.shift();
    if (!errand) return false;
    const { number, job } = errand;
    this.sent.push(errand);
    this.executor.push(job, changeHeader(job.header, { id: number, time: job.time, trace: undefined }));
    this.executor.advance(number);
    return true;
  }

  abandon(): void {
    this.waiting = new Deque();
    this.sent = new Deque();
    this.held = 0;
    this.executor.abandon();
  }
}

/** A parallel node's copies, and which of them each key goes to. */
export class Copies {
  readonly all: readonly Copy[];
  private readonly dealt = new Map<Header["key"], Copy>();
  private readonly faults = new Map<number, Parameters<NonNullable<NodeLog["setFault"]>>>();

  constructor(setup: ExecutorSetup, count: number, create: (setup: ExecutorSetup) => Executor) {
    this.all = Array.from(
      { length: count },
      (_, copy) => new Copy({ ...setup, copy, log: this.logOf(copy, setup.log) }, create),
    );
  }

  /** A key stays with its copy, which may keep something for it in its resource. */
  forKey(key: Header["key"]): Copy {
    const { all, dealt } = this;
    if (!dealt.has(key) && dealt.size < MOST_KEYS_DEALT) dealt.set(key, all[dealt.size % all.length] as Copy);
    return dealt.get(key) ?? (all[hashText(key ?? "") % all.length] as Copy);
  }

  leastBusy(): Copy {
    return this.all.reduce((best, copy) =>
      (copy.jobs - best.jobs || copy.held - best.held) < 0 ? copy : best,
    );
  }

  /** The node has one status, so a copy that has recovered must not hide one that has not. */
  private logOf(copy: number, log: NodeLog): NodeLog {
    return {
      note: (message) => log.note(message),
      warn: (message) => log.warn(message),
      drop: (reason, message) => log.drop(reason, message),
      setStatus: (status) => log.setStatus(status),
      fail: (error) => log.fail(error),
      setFault: (status, reason) => {
        if (status === undefined) this.faults.delete(copy);
        else this.faults.set(copy, [status, reason]);
        const faults = [...this.faults.values()];
        const [shown, why] = faults.find(([each]) => each !== "recovered") ?? faults[0] ?? [];
        log.setFault?.(shown, why);
      },
    };
  }
}
