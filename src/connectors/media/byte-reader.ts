import type { Readable } from "node:stream";

const NEWLINE = 10;

/** Reads a pipe by lengths and by lines. The pipe waits while nothing is asked for. */
export class ByteReader {
  private readonly chunks: AsyncIterator<Buffer>;
  private rest: Buffer = Buffer.alloc(0);

  constructor(pipe: Readable) {
    this.chunks = pipe[Symbol.asyncIterator]();
  }

  /** Gives how many bytes it read, which falls short only at the end. */
  async fill(target: Uint8Array): Promise<number> {
    let filled = 0;
    while (filled < target.length && (this.rest.length > 0 || (await this.pull()))) {
      const copied = this.rest.copy(target, filled);
      this.rest = this.rest.subarray(copied);
      filled += copied;
    }
    return filled;
  }

  async bytes(length: number): Promise<Buffer> {
    const target = Buffer.alloc(length);
    return target.subarray(0, await this.fill(target));
  }

  async line(): Promise<string | undefined> {
    let text = "";
    while (this.rest.length > 0 || (await this.pull())) {
      const end = this.rest.indexOf(NEWLINE);
      text += this.rest.toString("latin1", 0, end < 0 ? undefined : end);
      this.rest = this.rest.subarray(end < 0 ? this.rest.length : end + 1);
      if (end >= 0) return text;
    }
    return undefined;
  }

  private async pull(): Promise<boolean> {
    // A pipe that was destroyed has ended, and whoever destroyed it knows why.
    const next = await this.chunks.next().catch(() => undefined);
    if (!next || next.done) return false;
    this.rest = next.value;
    return true;
  }
}
