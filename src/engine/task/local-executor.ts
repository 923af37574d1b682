import type { Clock } from "../../core/clock.ts";
import { Deque } from "../../core/deque.ts";
import { andThen, type Eventually } from "../../core/eventually.ts";
import { hashText, mixHash } from "../../core/hash.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import { changeHeader } from "../channel/headers.ts";
import type { Outlet } from "../channel/outlet.ts";
import type { Ports } from "../channel/ports.ts";
import { Call, type CallHost } from "./call.ts";
import { copyOperator } from "./copy-operator.ts";
import type { Executor, ExecutorSetup, ExecutorSnapshot } from "./executor.ts";
import { KeyTable, warnOfForgetting } from "./key-table.ts";
import { BaseContext } from "./node-context.ts";
import { describeThrow, ExitCalled } from "./node-error.ts";
import type { NodeLog } from "./node-log.ts";
import { Timers } from "./timers.ts";

/** An operator slower than this is timed on every object, since reading the clock is then cheap beside it. */
const SLOW_CALL: Micros = 20;
/** A quicker one is timed this seldom, and on each traced object, of which a sensor sends four a second. */
const CALLS_PER_SAMPLE = 1_024;

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof value === "object" && typeof (value as { then?: unknown } | null)?.then === "function";
}

/** Runs an operator on this thread. */
export class LocalExecutor implements Executor, CallHost {
  readonly local = this;
  readonly name: string;
  readonly workflow: string;
  readonly clock: Clock;
  readonly live: boolean;
  readonly log: NodeLog;
  readonly ports: Ports;
  readonly salt: number;
  readonly keys: KeyTable;
  params: Params = {};
  resource: unknown = undefined;
  full = false;
  filtered = 0;
  measuresAll = false;
  private readonly main: Outlet;
  private readonly setup: ExecutorSetup;
  private readonly operator: ProcessorSpec;
  private readonly timers: Timers;
  private readonly concurrency: number;
  private readonly keepsTime: boolean;

  private underWay = new Deque<Call>();
  private call: Call;
  private untilSample = 0;
  private ending = false;
  private opened = false;
  private isRestored = false;

  constructor(setup: ExecutorSetup) {
    const operator =
      setup.copy === undefined ? setup.operator : copyOperator(setup, (own) => new LocalExecutor(own));
    this.setup = setup;
    this.operator = operator;
    this.name = setup.name;
    this.workflow = setup.workflow;
    this.clock = setup.clock;
    this.live = setup.mode !== "recorded";
    this.log = setup.log;
    this.ports = setup.ports;
    this.main = setup.ports.main;
    this.salt = hashText(setup.name);
    this.keys = new KeyTable(warnOfForgetting(setup.log));
    this.timers = new Timers(this.keys, setup.mode === "live", (header, time) =>
      this.callHook("onTimer", header, time),
    );
    this.keepsTime = operator.onTimer !== undefined || operator.onEnd !== undefined;

    // A timer must see the state as all earlier objects left it.
    this.concurrency = operator.onTimer ? 1 : setup.concurrency;
    this.call = new Call(this);
  }

  get pending(): number {
    return this.underWay.length;
  }

  get oldestCall(): object | undefined {
    return this.underWay.at(0);
  }

  /** Stops waiting for the oldest call, and counts its object as dropped. */
  giveUp(reason: string): void {
    const call = this.underWay.at(0);
    if (!call?.running) return;
    call.drop(reason);
    call.running = false;
    this.releaseInOrder();
  }

  open(params: Params): Eventually {
    this.params = params;
    return andThen(this.operator.open?.(new BaseContext(this)), (resource) => {
      this.resource = resource;
      this.opened = true;
      const resumed = this.isRestored && this.operator.onResume ? [...this.keys.records()] : [];
      this.isRestored = false;
      for (const { header } of resumed)
        this.callHook("onResume", header, Math.max(this.timers.reached, header.time));
    });
  }

  adjust(params: Params): void {
    this.params = params;
  }

  close(goesOn = false): Eventually {
    if (!this.opened) return;
    this.opened = false;
    return this.operator.close?.(this.resource, this.ending, goesOn);
  }

  /** A chain of plain filters runs in this one loop, which costs far less than a nested call for each hop. */
  push(first: unknown, header: Header): void {
    let value = first;
    for (let executor: LocalExecutor | undefined = this; executor !== undefined; ) {
      const call: Call = executor.call;
      const timed = --executor.untilSample < 0 || header.trace !== undefined;
      if (executor.keepsTime === true) executor.timers.catchUpWith(header);
      if (timed) executor.startTiming(call);
      call.begin(value, header);
      try {
        value = executor.operator.process(value, call);
      } catch (error) {
        value = undefined;
        executor.reportThrow(call, error);
      }
      if (timed || value === undefined || !call.isUntouched || isThenable(value)) {
        executor.finish(call, value);
        return;
      }
      call.running = false;
      executor = executor.main.pass(value, header) as LocalExecutor | undefined;
    }
  }

  advance(time: Micros): void {
    const last = this.underWay.at(this.underWay.length - 1);
    if (last) {
      last.progressAfter = Math.max(last.progressAfter, time);
      return;
    }
    this.timers.advance(time);
    this.ports.advance(time);
  }

  rewind(time: Micros): void {
    for (const call of this.underWay) call.progressAfter = -Infinity;
    this.timers.rewind(time);
    this.ports.rewind(time);
  }

  end(): void {
    this.ending = true;
    if (this.underWay.length > 0) return;
    const flushes = this.operator.onEnd !== undefined && this.setup.flushes?.() !== false;
    for (const { header } of flushes ? this.keys.records() : []) {
      this.callHook("onEnd", header, Math.max(this.timers.reached, header.time));
    }
    this.ports.end();
  }

  abandon(): number {
    const abandoned = [...this.underWay];
    for (const call of abandoned) call.heldBack = [];
    this.underWay = new Deque();
    this.call.heldBack = undefined;
    this.full = false;
    return abandoned.length;
  }

  setTimer(header: Header, time: Micros | undefined): void {
    if (!this.operator.onTimer) throw new Error("An operator that sets a timer needs an onTimer");
    this.timers.set(header, time);
    this.setup.onTimerSet();
  }

  neededProgress(): Micros {
    return this.keys.nextTimer();
  }

  get reached(): Micros {
    return this.timers.reached;
  }

  mayAct(): boolean {
    return this.setup.mayAct?.() ?? true;
  }

  restore({ keys, reached }: ExecutorSnapshot): void {
    this.isRestored = true;
    this.keys.replaceAll(keys);
    this.timers.reached = reached;
  }

  callHook(hook: "onTimer" | "onEnd" | "onResume", parent: Header, time: Micros): void {
    const { call } = this;
    const id = mixHash(mixHash(parent.id, this.salt), time);
    call.begin(undefined, changeHeader(parent, { id, time, enteredAt: this.clock.now(), trace: undefined }));
    let result: unknown;
    try {
      result = this.operator[hook]?.(call);
    } catch (error) {
      if (!(error instanceof ExitCalled))
        this.log.warn(`${hook} threw: ${describeThrow(error, this.setup.modulePath)}`);
    }
    call.running = false;
    if (isThenable(result)) {
      result.then(undefined, () => {});
      this.log.warn(`${hook} returned a promise, which is ignored. It must not be async.`);
    } else if (result !== undefined && hook !== "onResume") call.send(this.ports.main, result);
  }

  private finish(call: Call, result: unknown): void {
    if (isThenable(result)) {
      if (!call.timing) this.startTiming(call);
      this.await(call, result);
      return;
    }
    this.endTiming(call);
    this.conclude(call, result);
    if (call.heldBack) this.setAside(call);
  }

  private conclude(call: Call, result: unknown): void {
    call.running = false;
    if (result !== undefined) call.send(this.ports.main, result);
    else if (call.outcomes === 0) this.filtered++;
  }

  private reportThrow(call: Call, error: unknown): void {
    if (error instanceof ExitCalled) call.drop("crashed");
    else call.drop("error", `The operator threw: ${describeThrow(error, this.setup.modulePath)}`);
  }

  private await(call: Call, result: PromiseLike<unknown>): void {
    this.setAside(call);
    const { underWay } = this;
    const settle = (value: unknown): void => {
      if (underWay !== this.underWay || !call.running) return;
      this.endTiming(call);
      this.conclude(call, value);
      this.releaseInOrder();
    };
    Promise.resolve(result).then(settle, (error) => {
      if (underWay === this.underWay && call.running) this.reportThrow(call, error);
      settle(undefined);
    });
    this.setup.onWaiting?.();
  }

  /** Leaves a call its context, and makes a new one for the calls behind it. */
  private setAside(call: Call): void {
    this.underWay.push(call);
    this.full = this.underWay.length >= this.concurrency;
    this.call = new Call(this);
    this.call.heldBack = [];
  }

  private releaseInOrder(): void {
    for (let first = this.underWay.at(0); first; first = this.underWay.at(0)) {
      for (const send of first.heldBack ?? []) send();
      first.heldBack = undefined;
      if (first.running) break;
      this.underWay.shift();
      if (this.underWay.length > 0) this.ports.advance(first.progressAfter);
      else {
        this.call.heldBack = undefined;
        this.advance(first.progressAfter);
        if (this.ending) this.end();
      }
    }
    this.full = this.underWay.length >= this.concurrency;
    this.setup.onSettled();
  }

  private startTiming(call: Call): void {
    call.renew();
    call.timing = { start: this.clock.now(), downstream: 0 };
  }

  private endTiming(call: Call): void {
    if (!call.timing) return;
    const busy = this.clock.now() - call.timing.start - call.timing.downstream;
    call.timing = undefined;
    this.untilSample = this.measuresAll || busy > SLOW_CALL ? 0 : CALLS_PER_SAMPLE;
    this.setup.onMeasured(call.value, call.cause, busy);
  }
}
