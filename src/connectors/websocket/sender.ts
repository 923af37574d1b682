import type { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";
import { encodePayload } from "../payload.ts";
import type { Close } from "./end.ts";

const MOST_UNSENT_BYTES = 2 ** 20;
const CONFIRM_AFTER_MS = 50;
const [LIVE_FLUSH_MS, RECORDED_FLUSH_MS] = [1_000, 30_000];
/** The code of a connection that ended with no closing handshake. */
const BROKEN = 1006;

/** Numbers the senders, so that those which share a socket can tell their pongs apart. */
let senders = 0;

/**
 * WebSocket has no acknowledgements, but a pong shows that all before its ping was read. A value that no receiver
 * has confirmed when the last one breaks off is counted as lost.
 */
export class Sender {
  private readonly context: NodeContext<unknown>;
  private readonly pingPrefix = `${++senders}:`;
  /** Each receiver, with what stops listening to it. */
  private readonly sockets = new Map<WebSocket, () => void>();
  private closeEnd: Close | undefined;
  private sent = 0;
  /** How many of those are confirmed, or counted as lost. */
  private settled = 0;
  private pingTimer: NodeJS.Timeout | undefined;
  private onSettled: (() => void) | undefined;

  private constructor(context: NodeContext<unknown>) {
    this.context = context;
  }

  static async open(
    context: NodeContext<unknown>,
    connect: (onOpen: (socket: WebSocket) => void) => Promise<Close>,
  ): Promise<Sender> {
    const sender = new Sender(context);
    sender.closeEnd = await connect((socket) => sender.add(socket));
    return sender;
  }

  /** Gives a promise where recorded input must wait for a receiver. */
  send(value: unknown): Promise<unknown> | undefined {
    const open = [...this.sockets.keys()].filter((socket) => socket.readyState === socket.OPEN);
    if (open.length === 0) return void this.context.drop("no-receiver");
    const payload = encodePayload(value);
    const writes: Promise<unknown>[] = [];
    let missed = 0;
    for (const socket of open) {
      if (socket.bufferedAmount < MOST_UNSENT_BYTES) socket.send(payload);
      else if (this.context.live) missed++;
      else writes.push(new Promise((resolve) => socket.send(payload, resolve)));
    }
    if (missed > 0) this.context.drop("slow-receiver", "a receiver is too slow, and misses values");
    else this.sent++;
    this.pingTimer ??= setTimeout(() => this.ping(), CONFIRM_AFTER_MS);
    return writes.length > 0 ? Promise.all(writes).then(() => undefined) : undefined;
  }

  async close(): Promise<void> {
    this.ping();
    if (this.settled < this.sent) {
      await new Promise<void>((resolve) => {
        const deadline = setTimeout(resolve, this.context.live ? LIVE_FLUSH_MS : RECORDED_FLUSH_MS);
        this.onSettled = () => resolve(clearTimeout(deadline));
      });
    }
    await this.closeEnd?.();
    for (const release of this.sockets.values()) release();
    this.countUnconfirmed();
  }

  private add(socket: WebSocket): void {
    const onPong = (data: Buffer): void => {
      const text = String(data);
      if (text.startsWith(this.pingPrefix)) this.settle(Number(text.slice(this.pingPrefix.length)) || 0);
    };
    const onClose = (code: number): void => {
      release();
      if (code !== BROKEN) this.settle(this.sent);
      else if (this.sockets.size === 0) this.countUnconfirmed();
    };
    const release = (): void => {
      this.sockets.delete(socket);
      socket.off("pong", onPong).off("close", onClose);
    };
    this.sockets.set(socket, release);
    socket.on("pong", onPong).on("close", onClose);
  }

  private ping(): void {
    clearTimeout(this.pingTimer);
    this.pingTimer = undefined;
    if (this.settled === this.sent) return;
    for (const socket of this.sockets.keys()) socket.ping(`${this.pingPrefix}${this.sent}`);
  }

  private settle(count: number): void {
    this.settled = Math.max(this.settled, Math.min(count, this.sent));
    if (this.settled === this.sent) this.onSettled?.();
  }

  private countUnconfirmed(): void {
    for (let count = this.settled; count < this.sent; count++)
      this.context.drop("unconfirmed", "the connection ended before the last values were confirmed");
    this.settle(this.sent);
  }
}
