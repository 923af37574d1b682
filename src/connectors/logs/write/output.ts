import type { Writable } from "node:stream";
import { FaultError, messageOf } from "../../../core/errors.ts";
import { ByteWriter } from "./byte-writer.ts";

/** Lines are gathered up to this many bytes for each write. */
const CHUNK_BYTES = 64 * 1_024;
/** With this many bytes not yet taken, the workflow waits. Live input cannot wait, so it gets room for a burst. */
const MOST_UNWRITTEN_BYTES = { recorded: 2 ** 19, live: 2 ** 23 };

export function outputFault(name: string, error: unknown): FaultError {
  const { code } = error as NodeJS.ErrnoException;
  const options = { cause: error };
  if (code === "EPIPE" || code === "ECONNRESET") {
    return new FaultError("output-closed", `The reader of ${name} has closed it.`, options);
  }
  const cause = code === "ENOSPC" || code === "EDQUOT" ? "the disk is full" : messageOf(error);
  return new FaultError("output-failed", `Writing to ${name} failed: ${cause}.`, options);
}

/** Buffers text for a stream, and says when to wait. After a fault it discards everything. */
export class Output {
  /** Where lines are written. `lineDone` follows each. */
  readonly buffer = new ByteWriter(2 * CHUNK_BYTES);
  private readonly stream: Writable;
  private readonly onError: (error: unknown) => void;
  private unwrittenBytes = 0;
  private waiting: { readonly promise: Promise<void>; resume(): void } | undefined;
  fault: FaultError | undefined;

  constructor(stream: Writable, name: string, onFault: (fault: FaultError) => void) {
    this.stream = stream;
    this.onError = (error) => {
      if (this.fault) return;
      this.fault = outputFault(name, error);
      onFault(this.fault);
    };
    stream.on("error", this.onError);
  }

  /** Gives a promise only when the buffer is full. */
  lineDone(isLive: boolean): Promise<void> | undefined {
    if (this.buffer.length >= CHUNK_BYTES) this.flush();
    const most = isLive ? MOST_UNWRITTEN_BYTES.live : MOST_UNWRITTEN_BYTES.recorded;
    return this.unwrittenBytes > most ? this.written() : undefined;
  }

  flush(): void {
    const bytes = this.buffer.take();
    if (bytes.length === 0 || this.fault) return;
    this.unwrittenBytes += bytes.length;
    this.stream.write(bytes, (error) => {
      if (error) this.onError(error);
      this.unwrittenBytes -= bytes.length;
      if (this.unwrittenBytes > 0) return;
      this.waiting?.resume();
      this.waiting = undefined;
    });
  }

  /** Waits until all is written. The stream stays open. */
  async finish(): Promise<void> {
    this.flush();
    if (this.unwrittenBytes > 0) await this.written();
    // A failed stream reports its error once more, later, and someone must be listening.
    if (!this.fault) this.stream.off("error", this.onError);
  }

  private written(): Promise<void> {
    if (!this.waiting) {
      let resume = (): void => {};
      const promise = new Promise<void>((resolve) => {
        resume = resolve;
      });
      this.waiting = { promise, resume };
    }
    return this.waiting.promise;
  }
}
