import { WriteStream } from "node:fs";
import type { Writable } from "node:stream";
import type { NodeContext } from "../../../core/context.ts";
import { FaultError, messageOf } from "../../../core/errors.ts";

type Node = NodeContext<unknown>;

/** With this many bytes not yet taken, the workflow waits. Live input cannot wait, so it gets room for a burst. */
const MOST_UNWRITTEN_BYTES = { recorded: 2 ** 21, live: 2 ** 23 };
const LINE_FEED = 0x0a;
const QUOTE = 0x22;

export function outputFault(name: string, error: unknown): FaultError {
  const { code } = error as NodeJS.ErrnoException;
  const options = { cause: error };
  if (code === "EPIPE" || code === "ECONNRESET") {
    return new FaultError("output-closed", `The reader of ${name} has closed it.`, options);
  }
  const cause = code === "ENOSPC" || code === "EDQUOT" ? "the disk is full" : messageOf(error);
  return new FaultError("output-failed", `Writing to ${name} failed: ${cause}.`, options);
}

/** Whose rows a chunk holds, in their order. A header is nobody's. */
export type Authors = { readonly node: Node; rows: number }[];

export interface Chunk {
  readonly bytes: Uint8Array | Promise<Uint8Array>;
  /** What it counts as while it waits. */
  readonly size: number;
  readonly authors: Authors;
  /** Called once its bytes are no longer needed. */
  release?(): void;
}

/** Sends chunks of lines to a stream in order, and says when to wait. What a fault loses is counted as dropped. */
export class Output {
  fault: FaultError | undefined;
  /** After a fault, how much of a row was written without its end. */
  strayBytes = 0;
  private readonly stream: Writable;
  private readonly hasQuotedLines: boolean;
  private readonly onError: (error: unknown) => void;
  /** The chunks that wait for their own bytes, or for those of one before them. */
  private readonly queue: Chunk[] = [];
  private sentBytes = 0;
  private unwrittenBytes = 0;
  private waiting: { readonly most: number; readonly promise: Promise<void>; resume(): void }[] = [];

  constructor(stream: Writable, name: string, hasQuotedLines: boolean, onFault: (fault: FaultError) => void) {
    this.stream = stream;
    this.hasQuotedLines = hasQuotedLines;
    this.onError = (error) => {
      if (this.fault) return;
      this.fault = outputFault(name, error);
      onFault(this.fault);
    };
    stream.on("error", this.onError);
  }

  send(chunk: Chunk): void {
    this.unwrittenBytes += chunk.size;
    if (this.queue.length === 0 && chunk.bytes instanceof Uint8Array) this.write(chunk, chunk.bytes);
    else if (this.queue.push(chunk) === 1) void this.writeQueue();
  }

  /** Gives a promise only when too much is unwritten. */
  room(isLive: boolean): Promise<void> | undefined {
    const most = isLive ? MOST_UNWRITTEN_BYTES.live : MOST_UNWRITTEN_BYTES.recorded;
    return this.unwrittenBytes > most ? this.downTo(most) : undefined;
  }

  /** Waits until all is written. The stream stays open. */
  async finish(): Promise<void> {
    if (this.unwrittenBytes > 0) await this.downTo(0);
    // A failed stream reports its error once more, later, and someone must be listening.
    if (!this.fault) this.stream.off("error", this.onError);
  }

  private async writeQueue(): Promise<void> {
    for (let chunk = this.queue[0]; chunk; this.queue.shift(), chunk = this.queue[0])
      this.write(chunk, await chunk.bytes);
  }

  private write(chunk: Chunk, bytes: Uint8Array): void {
    const start = this.sentBytes;
    this.sentBytes += bytes.length;
    const done = (error: unknown): void => {
      if (error) {
        // Only a file's stream says how much of a failed write went through.
        const written = this.stream instanceof WriteStream ? this.stream.bytesWritten - start : 0;
        this.countLost(chunk.authors, bytes.subarray(0, Math.max(0, written)));
        this.onError(error);
      }
      chunk.release?.();
      this.unwrittenBytes -= chunk.size;
      for (const { most, resume } of this.waiting) if (this.unwrittenBytes <= most) resume();
      this.waiting = this.waiting.filter(({ most }) => this.unwrittenBytes > most);
    };
    if (this.fault) done(this.fault);
    else this.stream.write(bytes, done);
  }

  private countLost(authors: Authors, written: Uint8Array): void {
    let [whole, end, isQuoted] = [0, 0, false];
    for (const [at, byte] of written.entries()) {
      if (byte === QUOTE && this.hasQuotedLines) isQuoted = !isQuoted;
      else if (byte === LINE_FEED && !isQuoted) [whole, end] = [whole + 1, at + 1];
    }
    this.strayBytes += written.length - end;
    for (const { node, rows } of authors) {
      for (let row = Math.max(whole, 0); row < rows; row++) node.drop("unwritten");
      whole -= rows;
    }
  }

  private downTo(most: number): Promise<void> {
    const known = this.waiting.find((wait) => wait.most === most);
    if (known) return known.promise;
    let resume = (): void => {};
    const promise = new Promise<void>((resolve) => {
      resume = resolve;
    });
    this.waiting.push({ most, promise, resume });
    return promise;
  }
}
