import type { Eventually } from "../../core/eventually.ts";
import type { Params } from "../../core/params.ts";
import type { Header } from "../../core/stream.ts";
import type { Micros } from "../../core/time.ts";
import type { Executor, ExecutorSnapshot } from "./executor.ts";
import type { KeyTable } from "./key-table.ts";

/** Passes everything on to another executor. One that stands before another overrides what it changes. */
export abstract class DelegatingExecutor implements Executor {
  protected abstract inner: Executor;

  get full(): boolean {
    return this.inner.full;
  }

  get pending(): number {
    return this.inner.pending;
  }

  get filtered(): number {
    return this.inner.filtered;
  }

  get keys(): KeyTable {
    return this.inner.keys;
  }

  get reached(): Micros {
    return this.inner.reached;
  }

  get measuresAll(): boolean {
    return this.inner.measuresAll;
  }

  set measuresAll(all: boolean) {
    this.inner.measuresAll = all;
  }

  open(params: Params): Eventually {
    return this.inner.open(params);
  }

  adjust(params: Params): void {
    this.inner.adjust(params);
  }

  close(goesOn?: boolean): Eventually {
    return this.inner.close(goesOn);
  }

  dispose(): Eventually {
    return this.inner.dispose?.();
  }

  push(value: unknown, header: Header): void {
    this.inner.push(value, header);
  }

  advance(time: Micros): void {
    this.inner.advance(time);
  }

  rewind(time: Micros): void {
    this.inner.rewind(time);
  }

  end(): void {
    this.inner.end();
  }

  abandon(): number {
    return this.inner.abandon();
  }

  neededProgress(): Micros {
    return this.inner.neededProgress();
  }

  restore(snapshot: ExecutorSnapshot): void {
    this.inner.restore(snapshot);
  }
}
