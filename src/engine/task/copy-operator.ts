import { MistakeError } from "../../core/errors.ts";
import type { Eventually } from "../../core/eventually.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import type { ParamSpecs } from "../../core/params.ts";
import { flawIn } from "../../core/plain-data.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { tapOf } from "../channel/outlet.ts";
import { Ports } from "../channel/ports.ts";
import type { ExecutorSetup } from "./executor.ts";
import type { KeyRecord } from "./key-table.ts";
import type { LocalExecutor } from "./local-executor.ts";

/** One call of a parallel node's operator, with all that it depends on. Plain data. */
export interface Job {
  readonly hook: "process" | "onTimer" | "onEnd" | "onResume";
  readonly value: unknown;
  /** The object's, or else the record's. */
  readonly header: Header;
  readonly time: Micros;
  readonly record: KeyRecord | undefined;
}

/** All that came of a job. Plain data. */
export interface JobOutcome {
  readonly results: readonly { readonly port: string; readonly value: unknown; readonly header: Header }[];
  readonly record: KeyRecord | undefined;
  readonly filtered: number;
}

type CreateExecutor = (setup: ExecutorSetup) => LocalExecutor;

/** Runs the node's own operator, with the state of one key at a time. */
class JobRunner {
  readonly executor: LocalExecutor;
  private readonly setup: ExecutorSetup;
  private results: JobOutcome["results"][number][] = [];
  private onSettled = (): void => {};

  constructor(setup: ExecutorSetup, create: CreateExecutor) {
    const names = Object.keys(setup.ports.counts());
    const ports = new Ports(names);
    for (const port of names)
      ports.named(port).connect(tapOf((value, header) => this.results.push({ port, value, header })));
    const ignore = (): void => {};
    this.setup = setup;
    this.executor = create({
      ...setup,
      copy: undefined,
      ports,
      onSettled: () => this.onSettled(),
      onWaiting: ignore,
      onMeasured: ignore,
      onTimerSet: ignore,
    });
  }

  run({ hook, value, header, time, record }: Job): JobOutcome | Promise<JobOutcome> {
    const { executor } = this;
    const { filtered } = executor;
    this.startAfresh(record);
    if (hook === "process") executor.push(value, header);
    else if (hook === "onTimer") executor.advance(time);
    else executor.callHook(hook, header, time);
    const outcome = (): JobOutcome => ({
      results: this.results,
      record: this.checked(executor.keys.records().find((each) => each.header.key === header.key)),
      filtered: executor.filtered - filtered,
    });
    if (executor.pending === 0) return outcome();
    return new Promise((resolve) => {
      this.onSettled = () => resolve(outcome());
    });
  }

  close(ended: boolean, goesOn: boolean): Eventually {
    this.startAfresh(undefined);
    if (ended) this.executor.end();
    return this.executor.close(goesOn);
  }

  private startAfresh(record: KeyRecord | undefined): void {
    // A call that ran past its deadline may still be under way.
    if (this.executor.pending > 0) this.executor.abandon();
    this.executor.restore({ keys: record ? [record] : [], reached: -Infinity });
    this.results = [];
  }

  /** State that changed on its way would quietly give other results than one task does. */
  private checked(record: KeyRecord | undefined): KeyRecord | undefined {
    const flaw = flawIn(record?.state);
    if (flaw === undefined) return record;
    const message = `With "parallel", its state must be plain data, but state${flaw}.`;
    this.setup.log.fail(new MistakeError({ message, hint: "Keep records, lists, maps and sets in it." }));
    return undefined;
  }
}

/**
 * What a copy of a parallel node runs: a stateless operator that takes a `Job` and gives a `JobOutcome`. So any
 * thread or peer can run it, and a job that was lost can be given again.
 */
export function copyOperator(setup: ExecutorSetup, create: CreateExecutor): ProcessorSpec {
  const operator: ProcessorSpec<ParamSpecs, never, JobRunner, Job> = {
    stateless: true,
    async open({ params }) {
      const runner = new JobRunner(setup, create);
      await runner.executor.open(params);
      return runner;
    },
    process(job, { params, resource }) {
      resource.executor.adjust(params);
      return resource.run(job);
    },
    close: (runner, ended, goesOn) => runner.close(ended, goesOn),
  };
  return operator as unknown as ProcessorSpec;
}
