import type { PackedBatch } from "../../cluster/run/messages.ts";
import type { Batch } from "../../core/context.ts";
import { type Diagnostic, FaultError, MistakeError } from "../../core/errors.ts";
import type { Params } from "../../core/params.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { SensorMemory } from "../../engine/sensors/sensor-task.ts";
import type { ExecutorSetup, ExecutorSnapshot } from "../../engine/task/executor.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import type { ModuleSources } from "../modules/module-sources.ts";

/** The places in the memory that a thread shares with the main one. */
export const MARK = {
  /** Rises for as long as the thread answers. */
  beats: 0,
  /** The node whose code ran last. */
  owner: 1,
} as const;

/** In place of a node's number. */
export const THREAD_ITSELF = 0;

export interface ThreadData {
  readonly marks: Int32Array;
  /** Whether several nodes may run on it. */
  readonly isShared: boolean;
}

export interface NodeData
  extends Pick<ExecutorSetup, "name" | "workflow" | "use" | "modulePath" | "mode" | "concurrency" | "copy"> {
  readonly ports: readonly string[];
  readonly sources: ModuleSources | undefined;
  /** In bytes. */
  readonly memoryLimit: number;
  /** For an actuator that another peer may take over: the `steadyTime` until which it may act, in shared memory. */
  readonly lease?: Float64Array;
  /** Counts the requests that the thread has dealt with, in shared memory, so that it may put off a `Silent`. */
  readonly tally?: Float64Array;
}

/** Every message, either way. */
export interface Envelope {
  /** The node's number on this thread. */
  readonly id: number;
  readonly message: unknown;
  readonly buffers: readonly Uint8Array[] | undefined;
  /** The workflow's time less `steadyTime`. */
  readonly clockOffset?: Micros;
  /** The run's, which in a mesh is not this machine's. */
  readonly wallOffset?: Micros;
}

/** The same on all threads. */
export function steadyTime(): Micros {
  const [seconds, nanoseconds] = process.hrtime();
  return seconds * 1e6 + Math.floor(nanoseconds / 1e3);
}

/** What a thread is told of its nodes. Any other message is for one node's operator. */
export type Order =
  | { readonly type: "preload"; readonly path: string; readonly sources: ModuleSources | undefined }
  | { readonly type: "join"; readonly data: NodeData }
  | { readonly type: "leave" };

export type Request =
  | { readonly type: "open"; readonly params: Params; readonly snapshot: ExecutorSnapshot | undefined }
  | { readonly type: "adjust"; readonly params: Params }
  | { readonly type: "push"; readonly progress: Micros; readonly value: unknown; readonly header: Header }
  /** Stands for a `push` of each of its objects. */
  | { readonly type: "pushes"; readonly batch: PackedBatch }
  | { readonly type: "advance" | "rewind" | "end"; readonly progress: Micros }
  | { readonly type: "close"; readonly goesOn: boolean }
  /** These two pass those that wait, and get no reply. `answered` tells which call is meant. */
  | { readonly type: "give-up"; readonly reason: string; readonly answered: number }
  | { readonly type: "abandon"; readonly goesOn: boolean };

/** An error loses its class and code between threads, so it crosses as a plain record. */
export type ErrorRecord =
  { readonly diagnostics: readonly Diagnostic[] } | { readonly code: string; readonly message: string };

export interface Output {
  readonly port: string;
  readonly value: unknown;
  readonly header: Header;
}

/** Each request gets one, in order, or is part of a `Silent`. */
export interface Reply {
  readonly type: "reply";
  readonly outputs: readonly Output[];
  /** The records that the request may have changed. The main thread keeps them against a crash. */
  readonly keys: readonly KeyRecord[];
  readonly filtered: number;
  readonly busy: Micros;
  /** The part of that for which it kept the thread. */
  readonly kept: Micros;
  readonly neededProgress: Micros;
  readonly error?: ErrorRecord;
}

/** Answers calls in a row that gave no result and left the state alone, as most of an actuator's do. */
export interface Silent extends Pick<Reply, "filtered" | "kept"> {
  readonly type: "silent";
  readonly count: number;
  /** Of all of them together. */
  readonly busy: Micros;
}

export type ProcessorMessage =
  | Reply
  | Silent
  /** Results of the oldest call, which is still under way. */
  | { readonly type: "outputs"; readonly outputs: readonly Output[] }
  /** The oldest call has begun, and its promise is pending. */
  | { readonly type: "awaiting" }
  /** Its state has grown too large to be copied. */
  | { readonly type: "outgrown"; readonly message: string };

/** What the operator says, and its thread says of it, at any time. */
export type Remark =
  | { readonly type: "note" | "warn"; readonly message: string }
  | { readonly type: "drop"; readonly reason: string; readonly message?: string }
  | { readonly type: "status"; readonly status?: string }
  | { readonly type: "fail" | "unloadable"; readonly error: ErrorRecord }
  | { readonly type: "loaded" }
  | { readonly type: "exit"; readonly message: string };

export function relay(remark: Remark, log: NodeLog): void {
  if (remark.type === "drop") log.drop(remark.reason, remark.message);
  else if (remark.type === "status") log.setStatus(remark.status);
  else if (remark.type === "fail") log.fail(fromRecord(remark.error));
  else if (remark.type === "note" || remark.type === "warn") log[remark.type](remark.message);
}

export function toRecord(error: unknown, modulePath: string | undefined): ErrorRecord {
  if (error instanceof MistakeError) return { diagnostics: error.diagnostics };
  return {
    code: error instanceof FaultError ? error.code : "operator-failed",
    message: describeThrow(error, modulePath),
  };
}

export function fromRecord(record: ErrorRecord): Error {
  return "code" in record
    ? new FaultError(record.code, record.message)
    : new MistakeError(...record.diagnostics);
}

export type SensorRequest =
  | { readonly type: "listen" | "read" | "close"; readonly params: Params; readonly memory: SensorMemory }
  /** The main thread has taken one emitted object. It brings the parameters when they have changed. */
  | { readonly type: "taken"; readonly params?: Params };

export type SensorMessage =
  /** A `read` with no batch is the end. */
  | {
      readonly type: "done";
      readonly of: "listen" | "read" | "close";
      readonly batch?: Batch;
      readonly error?: ErrorRecord;
    }
  | {
      readonly type: "emit";
      readonly value: unknown;
      readonly time?: Micros;
      readonly port?: string;
      readonly memory?: Partial<SensorMemory>;
    }
  /** What the sensor has assigned, where no object followed to bring it. */
  | { readonly type: "memory"; readonly memory: Partial<SensorMemory> }
  | { readonly type: "end" };
