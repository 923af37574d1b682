import { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";
import { keepConnected } from "../reconnection.ts";
import { closeSocket, socketTrouble } from "../web/listener.ts";
import { type Close, type End, MOST_IGNORED_BYTES } from "./end.ts";
import { watchPulse } from "./pulse.ts";

const HANDSHAKE_TIMEOUT_MS = 5_000;

/** Keeps a connection to a server, and hands it to `end` each time that it is made. */
export async function connect(
  end: Omit<End, "context"> & { readonly context: NodeContext<unknown> },
  url: string,
): Promise<Close> {
  const maxMessageBytes = end.maxBytes ?? MOST_IGNORED_BYTES;
  let current: WebSocket | undefined;
  const stop = await keepConnected(end.context, url, (attempt) => {
    const socket = new WebSocket(url, {
      maxPayload: maxMessageBytes,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
      perMessageDeflate: false,
    });
    current = socket;
    socket.on("open", () => {
      watchPulse(socket);
      end.onOpen(socket);
      attempt.up();
    });
    socket.on("unexpected-response", (_request, { statusCode = 0 }) => {
      attempt.lost(`the server answered with status ${statusCode}`, statusCode < 500);
      socket.terminate();
    });
    socket.on("error", (error: NodeJS.ErrnoException) =>
      attempt.lost(error.code?.startsWith("WS_") ? socketTrouble(error, { maxMessageBytes }) : error),
    );
    socket.on("close", () => attempt.lost("the server closed the connection"));
  });
  return async () => {
    stop();
    if (current) await closeSocket(current);
  };
}
