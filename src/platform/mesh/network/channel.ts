import type { Duplex } from "node:stream";
import { decodeMessage } from "./codec.ts";

/** A checkpoint holds all of a node's state and queue. */
export const LARGEST_MESSAGE_BYTES = 256 * 2 ** 20;

const LENGTH_BYTES = 4;
/** Smaller messages are copied together and written as one, which costs less than encrypting each. */
const LARGEST_JOINED_BYTES = 32 * 2 ** 10;
const HEARTBEAT = new Uint8Array(0);

export interface ChannelListener {
  onMessage(message: unknown): void;
  /** `flaw` says what was wrong, where it was closed for a malformed message. */
  onClose(flaw?: string): void;
}

/** Messages over one stream, each behind its length. An empty one is a heartbeat. */
export class Channel {
  /** How many calls of `beat` in a row have found that nothing came. */
  silentBeats = 0;
  private readonly stream: Duplex;
  private listener: ChannelListener | undefined;

  private isClosed = false;
  private hasSent = false;
  private outgoing: Uint8Array[] = [];
  private outgoingBytes = 0;
  private readonly length = Buffer.alloc(LENGTH_BYTES);
  /** What is being filled: `length`, or the message that it announced. */
  private incoming: Buffer = this.length;
  private filled = 0;

  constructor(stream: Duplex) {
    this.stream = stream;
  }

  get backlog(): number {
    return this.outgoingBytes + this.stream.writableLength;
  }

  /** What came before this has waited in the socket. */
  listen(listener: ChannelListener): void {
    this.listener = listener;
    this.stream.on("data", (chunk: Uint8Array) => this.take(chunk));
    for (const event of ["end", "close"]) this.stream.on(event, () => this.close());
    if (this.stream.destroyed) this.close();
  }

  cut(): void {
    this.stream.destroy();
  }

  /** All that is sent in one turn leaves together. */
  send(bytes: Uint8Array): void {
    if (this.outgoing.push(bytes) === 1) queueMicrotask(() => this.flush());
    this.outgoingBytes += bytes.length;
    this.hasSent = true;
  }

  beat(): void {
    this.silentBeats++;
    if (!this.hasSent) this.send(HEARTBEAT);
    this.hasSent = false;
  }

  private close(flaw?: string): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.listener?.onClose(flaw);
  }

  private flush(): void {
    const messages = this.outgoing;
    this.outgoing = [];
    this.outgoingBytes = 0;
    if (!this.stream.writable) return;
    let joined: Uint8Array[] = [];
    for (const bytes of messages) {
      const length = Buffer.allocUnsafe(LENGTH_BYTES);
      length.writeUInt32BE(bytes.length);
      joined.push(length);
      if (bytes.length <= LARGEST_JOINED_BYTES) joined.push(bytes);
      else {
        this.stream.write(Buffer.concat(joined));
        this.stream.write(bytes);
        joined = [];
      }
    }
    if (joined.length > 0) this.stream.write(Buffer.concat(joined));
  }

  private take(chunk: Uint8Array): void {
    this.silentBeats = 0;
    for (let offset = 0; offset < chunk.length && !this.isClosed; ) {
      const count = Math.min(chunk.length - offset, this.incoming.length - this.filled);
      this.incoming.set(chunk.subarray(offset, offset + count), this.filled);
      offset += count;
      this.filled += count;
      if (this.filled < this.incoming.length) return;
      this.filled = 0;
      if (this.incoming === this.length) this.expect(this.length.readUInt32BE());
      else this.deliver();
    }
  }

  private expect(size: number): void {
    if (size > LARGEST_MESSAGE_BYTES)
      this.close(`it is ${size} bytes long, and may be ${LARGEST_MESSAGE_BYTES}`);
    else if (size > 0) this.incoming = Buffer.allocUnsafe(size);
  }

  private deliver(): void {
    const bytes = this.incoming;
    this.incoming = this.length;
    let message: unknown;
    try {
      message = decodeMessage(bytes);
    } catch {
      this.close("it is not CBOR");
      return;
    }
    this.listener?.onMessage(message);
  }
}
