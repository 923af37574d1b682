import type { Cancel } from "../../core/clock.ts";
import type { NodeContext } from "../../core/context.ts";
import { setNewest } from "../../core/recent.ts";
import type { Micros } from "../../core/time.ts";
import { whenMayAct } from "../lease.ts";
import { timerMs } from "../timer-span.ts";
import { encodeMessage } from "./encode.ts";
import type { WriteParams } from "./params.ts";
import { type Connection, joinWire, type WireAddress } from "./wire.ts";

/** Projectors hang up on an idle line, so a value waits this far into an outage for the next connection. */
const GRACE_MS = 2_000;
/** A receiver that takes nothing for this long is cut off. */
const STALLED_MS = 5_000;
const MOST_RESENT_KEYS = 4_096;

type WriterContext = NodeContext<WriteParams & { readonly resend: boolean; readonly warmUp?: Micros }>;

/** Says whether the system took all the bytes. */
function write({ stream, sendingMs }: Connection, bytes: Buffer): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (isWritten: boolean): void => {
      clearTimeout(deadline);
      stream.off("close", onClose);
      resolve(isWritten);
    };
    const onClose = (): void => finish(false);
    const deadline = setTimeout(
      () => stream.destroy(new Error("it has stopped taking what is sent")),
      STALLED_MS + (sendingMs?.(stream.writableLength + bytes.length) ?? 0),
    );
    stream.once("close", onClose).write(bytes, (error) => finish(!error && !stream.destroyed));
  });
}

/** Sends a node's values down a wire. */
export class WireWriter {
  private readonly context: WriterContext;
  /** Those that have warmed up. */
  private readonly ready = new Set<Connection>();
  private readonly warming = new Map<Connection, Cancel>();
  /** By key, for `resend`. */
  private readonly newest = new Map<string | undefined, Buffer>();
  private graceEndsAt: number;
  private readonly waiting = new Set<() => void>();
  private isClosed = false;
  private leave = async (): Promise<void> => {};

  private constructor(context: WriterContext) {
    this.context = context;
    this.graceEndsAt = performance.now() + GRACE_MS;
  }

  static async open(address: WireAddress, context: WriterContext): Promise<WireWriter> {
    const writer = new WireWriter(context);
    writer.leave = await joinWire(address, context, (connection) => writer.add(connection));
    return writer;
  }

  /** Settles once the system has the bytes, or they have been counted as lost. */
  async send(value: unknown, key: string | undefined): Promise<void> {
    const { context } = this;
    const bytes = encodeMessage(value, context);
    if (!bytes) return;
    await this.awaitReceiver();
    if (context.params.resend) setNewest(this.newest, key, bytes, MOST_RESENT_KEYS);
    const writes = this.receivers().map((connection) => write(connection, bytes));
    if (writes.length === 0) return context.drop("no-receiver");
    // On live input, a client that has stalled does not hold back the others.
    const taken = writes.map(async (isWritten) => (await isWritten) || Promise.reject());
    if (!context.live) await Promise.allSettled(taken);
    await Promise.any(taken).catch(() => context.drop("connection-lost", "a value was cut off on its way"));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const cancel of this.warming.values()) cancel();
    this.wake();
    await this.leave();
  }

  private receivers(): Connection[] {
    return [...this.ready].filter(({ stream }) => stream.writable);
  }

  private add(connection: Connection): void {
    const open = (): void => {
      this.warming.delete(connection);
      this.ready.add(connection);
      for (const bytes of this.newest.values()) void write(connection, bytes);
      this.wake();
    };
    const begin = (): void => {
      if (this.newest.size === 0 || this.context.mayAct()) open();
      else this.warming.set(connection, whenMayAct(this.context, open));
    };
    const { warmUp = 0 } = this.context.params;
    if (warmUp > 0) {
      const timer = setTimeout(begin, timerMs(warmUp));
      this.warming.set(connection, () => clearTimeout(timer));
    } else begin();
    connection.stream.once("close", () => {
      this.warming.get(connection)?.();
      this.warming.delete(connection);
      if (this.ready.delete(connection)) this.graceEndsAt = performance.now() + GRACE_MS;
      this.wake();
    });
  }

  private wake(): void {
    for (const resume of this.waiting) resume();
  }

  private async awaitReceiver(): Promise<void> {
    while (!this.isClosed && this.receivers().length === 0) {
      // A connection that is warming up, or on its way down, will wake this.
      const waitMs =
        this.warming.size + this.ready.size > 0 ? GRACE_MS : this.graceEndsAt - performance.now();
      if (waitMs <= 0) return;
      await new Promise<void>((resolve) => {
        const resume = (): void => {
          clearTimeout(timer);
          this.waiting.delete(resume);
          resolve();
        };
        const timer = setTimeout(resume, waitMs);
        this.waiting.add(resume);
      });
    }
  }
}
