// The program of a worker thread. It runs one node's operator, or on a peer, those of one workflow's modules.
import { createHook, executionAsyncResource } from "node:async_hooks";
import { writeSync } from "node:fs";
import { format, isDeepStrictEqual } from "node:util";
import { type MessagePort, parentPort, workerData } from "node:worker_threads";
import type { Clock } from "../../core/clock.ts";
import type { Operator } from "../../core/operator.ts";
import type { Micros } from "../../core/time.ts";
import { describeThrow, ExitCalled } from "../../engine/task/node-error.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import { trapExit } from "../guard/exit.ts";
import { TICK_MS } from "../guard/health.ts";
import { keepsMoreThan, usedMemory } from "../guard/memory.ts";
import { loadOperatorModule, operatorFrom } from "../load-module.ts";
import { stopEsbuild } from "../modules/bundler.ts";
import type { ModuleSources } from "../modules/module-sources.ts";
import { realClock } from "../real-clock.ts";
import type { Envelope, NodeData, Order, ThreadData } from "./protocol.ts";
import { MARK, steadyTime, THREAD_ITSELF, toRecord } from "./protocol.ts";
import { serveProcessor } from "./serve-processor.ts";
import { serveSensor } from "./serve-sensor.ts";
import { buffersIn, restoreBuffers, shareFramesBetweenThreads } from "./shared-frames.ts";

/** What the part that serves one node is given. */
export interface Seat<Message> {
  readonly data: NodeData;
  readonly operator: Operator;
  readonly isShared: boolean;
  readonly clock: Clock;
  readonly log: NodeLog;
  tell(message: Message): void;
}

interface Guest {
  readonly data: NodeData;
  /** Absent while its module loads. */
  serve?: (message: never) => void;
  readonly early: unknown[];
  /** The bytes by which memory grew while it ran. */
  grown: number;
}

const OWNER = Symbol("owner");
/** Who takes the memory is counted from this share of the limit on, since counting costs time. */
const COUNTED_FROM = 0.25;
const BEAT_GAP: Micros = 5_000;

const { marks, isShared } = workerData as ThreadData;
const parent = parentPort as MessagePort;
const guests = new Map<number, Guest>();
const sourcesByPath = new Map<string, ModuleSources | undefined>();
let current = 0;
let memoryLimit = Infinity;
let countedMemory: number | undefined;
let hasLeaked = false;
let loading: Promise<unknown> = Promise.resolve();
let loads = 0;
let beatAt: Micros = -Infinity;
let offset: Micros = 0;
let toWall: Micros = 0;
let latest: Micros = -Infinity;

/** The workflow's time, which on a peer is not the machine's. */
const workflowClock: Clock = {
  now: () => {
    latest = Math.max(latest, steadyTime() + offset);
    return latest;
  },
  at: (time, callback) =>
    realClock.at(realClock.now() + time - workflowClock.now(), () => {
      latest = Math.max(latest, time);
      callback();
    }),
  defer: realClock.defer,
};
const clock: Clock = { ...(isShared ? workflowClock : realClock), wallOffset: () => toWall };

function post(id: number, message: unknown): void {
  parent.postMessage({ id, message, buffers: buffersIn(message) } satisfies Envelope);
}

/** A worker's own streams pass through the main thread, and lose their last lines when it ends. */
function print(...parts: unknown[]): void {
  try {
    writeSync(2, `${format(...parts)}\n`);
  } catch {
    // Standard error may be closed or full, which must not cost the operator its object.
  }
}

function countGrowth(): void {
  if (countedMemory === undefined) return;
  const used = usedMemory();
  const guest = guests.get(current);
  if (guest) guest.grown += used - countedMemory;
  countedMemory = used;
}

/** Says whose code runs now. The main thread reads that when this one stops answering. */
function runAs(id: number): void {
  if (id === current) return;
  countGrowth();
  current = id;
  if (id !== THREAD_ITSELF) marks[MARK.owner] = id;
}

function beat(): void {
  beatAt = steadyTime();
  Atomics.add(marks, MARK.beats, 1);
  if (memoryLimit === Infinity || hasLeaked) return;
  const used = usedMemory();
  countGrowth();
  countedMemory = isShared && used > COUNTED_FROM * memoryLimit ? used : undefined;
  if (used < memoryLimit) return;
  hasLeaked = keepsMoreThan(memoryLimit);
  countedMemory &&= usedMemory();
  const [culprit] = [...guests].sort(([, a], [, b]) => b.grown - a.grown)[0] ?? [];
  if (hasLeaked) post(THREAD_ITSELF, { culprit });
  else for (const guest of guests.values()) guest.grown = 0;
}

/** One at a time, so that modules which import the same file share its variables. */
function load(path: string, sent: ModuleSources | undefined): Promise<Operator> {
  const known = sourcesByPath.get(path);
  const sources = isDeepStrictEqual(known, sent) ? known : sent;
  sourcesByPath.set(path, sources);
  loads++;
  const loaded = loading.then(() => (sources ? operatorFrom(path, sources) : loadOperatorModule(path)));
  loading = loaded.catch(() => {}).then(() => (--loads === 0 ? stopEsbuild() : undefined));
  return loaded;
}

async function seat(id: number, data: NodeData): Promise<void> {
  const guest: Guest = { data, early: [], grown: 0 };
  guests.set(id, guest);
  memoryLimit = Math.max(...[...guests.values()].map((each) => each.data.memoryLimit));
  const tell = (message: unknown): void => post(id, message);
  const log: NodeLog = {
    note: (message) => tell({ type: "note", message }),
    warn: (message) => tell({ type: "warn", message }),
    drop: (reason, message) => tell({ type: "drop", reason, message }),
    setStatus: (status) => tell({ type: "status", status }),
    fail: (error) => tell({ type: "fail", error: toRecord(error, data.modulePath) }),
  };
  try {
    const operator = (
      data.modulePath
        ? await load(data.modulePath, data.sources)
        : (await import("../../connectors/built-ins.ts")).BUILT_INS.get(data.use ?? "")
    ) as Operator;
    const given = { data, operator, isShared, clock, log, tell };
    guest.serve = operator.role === "sensor" ? serveSensor(given) : serveProcessor(given);
  } catch (error) {
    tell({ type: "unloadable", error: toRecord(error, data.modulePath) });
    return;
  }
  tell({ type: "loaded" });
  for (const message of guest.early.splice(0)) guest.serve(message as never);
}

function receive({ id, message, buffers, clockOffset, wallOffset }: Envelope): void {
  const order = message as Order;
  restoreBuffers(buffers);
  offset = clockOffset ?? offset;
  toWall = wallOffset ?? toWall;
  // A stream of messages can keep the timer from ringing.
  if (steadyTime() - beatAt > BEAT_GAP) beat();
  runAs(id);
  const guest = guests.get(id);
  if (hasLeaked) return;
  // A module that cannot be loaded is reported when its node asks for it.
  if (order.type === "preload") load(order.path, order.sources).catch(() => {});
  else if (order.type === "join") void seat(id, order.data);
  else if (order.type === "leave") guests.delete(id);
  else if (guest?.serve) guest.serve(message as never);
  else guest?.early.push(message);
}

/** For what belongs to no object. Ending the thread would cost the one that came next. */
function warnOf(what: string): (cause: unknown) => void {
  return (cause) => {
    if (cause instanceof ExitCalled) return;
    const id = isShared ? (marks[MARK.owner] as number) : current;
    post(id, { type: "warn", message: `${what}: ${describeThrow(cause, guests.get(id)?.data.modulePath)}` });
  };
}

Object.assign(console, { log: print, info: print, debug: print, warn: print, error: print });
shareFramesBetweenThreads();
process.on("unhandledRejection", warnOf("A promise that nothing awaits was rejected"));
if (isShared) {
  type Owned = { [OWNER]?: number };
  // Each callback and promise belongs to the node whose code made it.
  createHook({
    init: (_id, _type, _trigger, resource: Owned) => {
      resource[OWNER] = current;
    },
    before: () => runAs((executionAsyncResource() as Owned)[OWNER] ?? THREAD_ITSELF),
  }).enable();
  process.on("uncaughtException", warnOf("An error outside any call"));
  trapExit((called) => {
    const id = marks[MARK.owner] as number;
    called.isReported = guests.get(id)?.serve !== undefined;
    const message = `${describeThrow(called, guests.get(id)?.data.modulePath)}.`;
    if (called.isReported) post(id, { type: "exit", message });
  });
}
setInterval(beat, TICK_MS / 2).unref();
parent.on("message", receive);
