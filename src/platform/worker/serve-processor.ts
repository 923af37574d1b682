import { serialize } from "node:v8";
import type { Entry, Parcel } from "../../cluster/channel/batch.ts";
import { unpack } from "../../cluster/channel/batch.ts";
import { Deque } from "../../core/deque.ts";
import { messageOf } from "../../core/errors.ts";
import type { ProcessorSpec } from "../../core/operator.ts";
import { flawIn } from "../../core/plain-data.ts";
import type { Micros } from "../../core/time.ts";
import { tapOf } from "../../engine/channel/outlet.ts";
import { Ports } from "../../engine/channel/ports.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import { LocalExecutor } from "../../engine/task/local-executor.ts";
import { tickWhile } from "../guard/health.ts";
import { formatMegabytes, MEGABYTE } from "../guard/memory.ts";
import type { ErrorRecord, Output, ProcessorMessage, Request } from "./protocol.ts";
import { steadyTime, toRecord } from "./protocol.ts";
import { countFrames, shareFrame } from "./shared-frames.ts";
import type { Seat } from "./thread.ts";

/** A reply that takes this long to send is measured, which costs as much again. */
const SLOW_REPLY: Micros = 20_000;
/** Progress and checkpoints wait for the answers that are put off. */
const LONGEST_SILENCE: Micros = 2_000;
const LEASE_CHECK_MS = 10;
const LARGE_STATE = MEGABYTE;
/** The main thread copies it after each call, and would soon do nothing else. */
const MOST_STATE = 64 * MEGABYTE;

/** On a worker thread: runs a filter or an actuator, and answers the main thread's requests in order. */
export function serveProcessor(seat: Seat<ProcessorMessage>): (request: Request) => void {
  const { data, operator, isShared, clock, log } = seat;
  const waiting = new Deque<Request>();
  /** The objects whose calls are under way. */
  const started = new Deque<Request & { type: "push" }>();
  const touched = new Set<string | undefined>();
  const flawed = new Set<string>();
  const outputs: Output[] = [];
  let isOccupied = false;
  let isFlushDue = false;
  let isTelling = false;
  let leaseCheck: NodeJS.Timeout | undefined;
  let answered = 0;
  let filtered = 0;
  let busy: Micros = 0;
  let kept: Micros = 0;
  const silent = { count: 0, busy: 0 };

  const ports = new Ports(data.ports);
  for (const port of data.ports) {
    ports.named(port).connect(
      tapOf((value, header) => {
        outputs.push({ port, value: shareFrame(value), header });
        if (started.length > 0) flushSoon();
      }),
    );
  }
  const executor = new LocalExecutor({
    ...data,
    ports,
    operator: operator as ProcessorSpec,
    thread: "worker",
    clock,
    log,
    mayAct,
    onWaiting: () => {
      if (isTelling) return;
      isTelling = true;
      tickWhile(() => {
        isTelling = executor.pending > 0;
        if (isTelling) tell({ type: "awaiting" });
        return isTelling;
      });
    },
    onSettled: serve,
    onTimerSet: () => {},
    onMeasured: (_value, _header, spent) => {
      busy = spent;
    },
  });
  executor.measuresAll = true;
  executor.keys.watchers.add(touched);

  function tell(message: ProcessorMessage): void {
    tellSilent();
    seat.tell(message);
  }

  function tellSilent(): void {
    if (silent.count === 0) return;
    seat.tell({ type: "silent", ...silent, filtered: executor.filtered - filtered, kept });
    [filtered, kept, silent.count, silent.busy] = [executor.filtered, 0, 0, 0];
  }

  /** For a call that has ended. */
  function answer(): void {
    if (!data.tally || outputs.length + touched.size > 0) {
      reply();
      return;
    }
    data.tally[0] = ++answered;
    silent.count++;
    silent.busy += busy;
    if (silent.busy > LONGEST_SILENCE) tellSilent();
  }

  function mayAct(): boolean {
    return steadyTime() < (data.lease?.[0] ?? Infinity);
  }

  /** What an async operator emits in the middle of a call does not wait for its end. */
  function flushSoon(): void {
    if (isFlushDue) return;
    isFlushDue = true;
    setImmediate(() => {
      isFlushDue = false;
      if (outputs.length > 0) tell({ type: "outputs", outputs: sendable(outputs.splice(0)) });
    });
  }

  function sendable(results: Output[]): Output[] {
    return results.filter(({ value }) => {
      try {
        structuredClone(value);
        return true;
      } catch (thrown) {
        log.drop("error", `A result is not plain data, and cannot leave the worker: ${messageOf(thrown)}`);
        return false;
      }
    });
  }

  /** The main thread sees only the copy, in which an instance of a class has become a record. */
  function expectPlain(what: "result" | "state", value: unknown): void {
    const flaw = flawed.has(what) ? undefined : flawIn(value);
    if (flaw === undefined) return;
    flawed.add(what);
    const loss = isShared ? "a move to another peer" : "a crash of its worker";
    log.warn(`Its ${what} would not survive ${loss}, since it is not plain data: ${what}${flaw}.`);
  }

  function reply(error?: ErrorRecord): void {
    tellSilent();
    const keys = [...touched].flatMap((key): KeyRecord | [] => {
      const record = executor.keys.find(key);
      return record ? { state: record.state, timer: record.timer, header: record.header } : [];
    });
    touched.clear();
    // Calls that are still under way may change the state that they took before this.
    for (const { header } of started) touched.add(header.key);
    const results = outputs.splice(0);
    if (Number.isInteger(Math.log2(++answered)) && isShared) {
      expectPlain("result", results[0]?.value);
      expectPlain("state", keys[0]?.state);
    }
    const neededProgress = executor.neededProgress();
    const figures = {
      type: "reply",
      filtered: executor.filtered - filtered,
      busy,
      kept,
      neededProgress,
    } as const;
    [filtered, kept] = [executor.filtered, 0];
    const start = steadyTime();
    try {
      tell({ ...figures, error, outputs: results, keys });
    } catch {
      for (const { state } of keys) expectPlain("state", state);
      const plain = keys.filter(({ state }) => flawIn(state) === undefined);
      const rest = { ...figures, error, outputs: sendable(results) };
      try {
        tell({ ...rest, keys: plain });
      } catch {
        tell({ ...rest, keys: [] });
      }
      return;
    }
    if (steadyTime() - start > SLOW_REPLY && data.memoryLimit < Infinity) weigh(keys);
  }

  function weigh(keys: readonly KeyRecord[]): void {
    const bytes = Math.max(0, ...keys.slice(0, 1).map(({ state }) => serialize(state).length));
    if (bytes > MOST_STATE) {
      executor.restore({ keys: [], reached: executor.reached });
      tell({ type: "outgrown", message: `Its state for one key has passed ${formatMegabytes(MOST_STATE)}.` });
    } else if (bytes > LARGE_STATE && !flawed.has("size")) {
      flawed.add("size");
      const advice = 'Split it by "key", keep less, or give the node "thread: main".';
      log.warn(`Its state of ${formatMegabytes(bytes)} is copied after each call, which is slow. ${advice}`);
    }
  }

  async function perform(request: Request): Promise<void> {
    if (request.type === "rewind") return executor.rewind(request.progress);
    if ("progress" in request) executor.advance(request.progress);
    switch (request.type) {
      case "open":
        if (request.snapshot) executor.restore(request.snapshot);
        return executor.open(request.params);
      case "adjust":
        return executor.adjust(request.params);
      case "end":
        return executor.end();
      case "close":
        return executor.close(request.goesOn);
    }
  }

  function serve(): void {
    serveWaiting();
    tellSilent();
  }

  function serveWaiting(): void {
    while (!isOccupied) {
      while (started.length > executor.pending) {
        started.shift();
        answer();
      }
      const request = waiting.at(0);
      if (!request || (request.type === "push" ? executor.full : started.length > 0)) return;
      // It was sent before this peer was frozen, and the node may have moved since.
      if (data.lease && "progress" in request && !mayAct()) {
        clearTimeout(leaseCheck);
        leaseCheck = setTimeout(serve, LEASE_CHECK_MS);
        return;
      }
      waiting.shift();
      isOccupied = true;
      if (request.type !== "push") {
        const onError = (thrown: unknown): ErrorRecord => toRecord(thrown, data.modulePath);
        void perform(request)
          .then(() => undefined, onError)
          .then((error) => {
            reply(error);
            isOccupied = false;
            serve();
          });
        return;
      }
      const start = steadyTime();
      countFrames(request.value);
      executor.advance(request.progress);
      executor.push(request.value, request.header);
      started.push(request);
      kept += steadyTime() - start;
      if (executor.pending > 0 && outputs.length > 0) flushSoon();
      isOccupied = false;
    }
  }

  return (request) => {
    if (request.type === "give-up") {
      if (request.answered === answered) executor.giveUp(request.reason);
      return;
    }
    if (request.type === "abandon") {
      executor.abandon();
      while (waiting.shift());
    }
    if (request.type === "pushes")
      for (const entry of unpack(request.batch)) waiting.push({ type: "push", ...(entry as Parcel & Entry) });
    else waiting.push(request.type === "abandon" ? { type: "close", goesOn: request.goesOn } : request);
    serve();
  };
}
