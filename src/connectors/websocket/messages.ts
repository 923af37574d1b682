import type { WebSocket } from "ws";
import type { LiveSensorContext, NodeContext } from "../../core/context.ts";
import { encodePayload, type PayloadFormat, readPayload } from "../payload.ts";
import { type EndParams, openEnd } from "./end.ts";

const MOST_UNSENT_BYTES = 2 ** 20;
/** A sender has no use for what it is sent, but servers greet and acknowledge. */
const MOST_IGNORED_BYTES = 2 ** 20;

export async function receive(
  context: LiveSensorContext<EndParams & { readonly format: PayloadFormat; readonly maxBytes: number }>,
): Promise<void> {
  const close = await openEnd(context, context.params.maxBytes, (socket) => {
    socket.on("error", () => context.drop("unreadable"));
    socket.on("message", (bytes: Buffer, isBinary) => {
      const isRaw = isBinary && context.params.format === "auto";
      const value = isRaw ? new Uint8Array(bytes) : readPayload(bytes, "from a WebSocket", context);
      if (value === undefined || context.emit(value) || socket.isPaused) return;
      socket.pause();
      void context.ready().then(() => socket.resume());
    });
  });
  context.onClose(close);
}

export interface Sender {
  /** Gives a promise where recorded input must wait for a receiver. */
  send(value: unknown): Promise<void> | undefined;
  close(): Promise<void>;
}

export async function openSender(context: NodeContext<EndParams>): Promise<Sender> {
  const sockets = new Set<WebSocket>();
  const close = await openEnd(context, MOST_IGNORED_BYTES, (socket) => {
    sockets.add(socket);
    socket.on("close", () => sockets.delete(socket));
  });
  return {
    send(value): Promise<void> | undefined {
      if (sockets.size === 0) {
        context.drop("no-receiver");
        return undefined;
      }
      const payload = encodePayload(value);
      const writes: Promise<unknown>[] = [];
      for (const socket of sockets) {
        if (socket.bufferedAmount < MOST_UNSENT_BYTES) socket.send(payload);
        else if (context.live) context.drop("slow-receiver", "a receiver is too slow, and misses values");
        else writes.push(new Promise((resolve) => socket.send(payload, resolve)));
      }
      return writes.length > 0 ? Promise.all(writes).then(() => undefined) : undefined;
    },
    close,
  };
}
