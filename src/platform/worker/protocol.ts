import type { Batch } from "../../core/context.ts";
import { type Diagnostic, FaultError, MistakeError } from "../../core/errors.ts";
import type { Params } from "../../core/params.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { ExecutorSetup, ExecutorSnapshot } from "../../engine/task/executor.ts";
import type { KeyRecord } from "../../engine/task/key-table.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";

export type WorkerData = Pick<ExecutorSetup, "name" | "workflow" | "use" | "modulePath" | "mode"> & {
  readonly ports: readonly string[];
};

export type Request = { wallOffset?: Micros } & (
  | { readonly type: "open"; readonly params: Params; readonly snapshot: ExecutorSnapshot }
  | { readonly type: "adjust"; readonly params: Params }
  | { readonly type: "push"; readonly progress: Micros; readonly value: unknown; readonly header: Header }
  | { readonly type: "advance" | "rewind" | "end"; readonly progress: Micros }
  | { readonly type: "close"; readonly goesOn: boolean }
);

/** An error loses its class and code between threads, so it crosses as a plain record. */
export type ErrorRecord =
  { readonly diagnostics: readonly Diagnostic[] } | { readonly code: string; readonly message: string };

export interface Output {
  readonly port: string;
  readonly value: unknown;
  readonly header: Header;
}

/** Each request gets one, in order. */
export interface Reply {
  readonly type: "reply";
  readonly outputs: readonly Output[];
  /** The records that the request may have changed. The main thread keeps them against a crash. */
  readonly keys: readonly KeyRecord[];
  readonly filtered: number;
  readonly busy: Micros;
  readonly neededProgress: Micros;
  readonly error?: ErrorRecord;
}

/** What the operator says, at any time. */
export type Remark =
  | { readonly type: "note" | "warn"; readonly message: string }
  | { readonly type: "drop"; readonly reason: string; readonly message?: string }
  | { readonly type: "status"; readonly status?: string }
  | { readonly type: "fail"; readonly error: ErrorRecord };

export function relay(remark: Remark, log: NodeLog): void {
  if (remark.type === "drop") log.drop(remark.reason, remark.message);
  else if (remark.type === "status") log.setStatus(remark.status);
  else if (remark.type === "fail") log.fail(fromRecord(remark.error));
  else log[remark.type](remark.message);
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
  | { readonly type: "listen" | "read" | "close"; readonly params: Params }
  /** The main thread has taken one emitted object. It brings the parameters when they have changed. */
  | { readonly type: "taken"; readonly params?: Params };

export type SensorMessage =
  /** Answers `listen`, `read` or `close`. A `read` with no batch is the end. */
  | { readonly type: "done"; readonly batch?: Batch; readonly error?: ErrorRecord }
  | { readonly type: "emit"; readonly value: unknown; readonly time?: Micros; readonly port?: string }
  | { readonly type: "end" };
