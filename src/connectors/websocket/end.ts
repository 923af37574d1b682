import { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";
import { keepConnected } from "../reconnection.ts";
import { closeSocket, listen, respond, socketTrouble } from "../web/listener.ts";

const HANDSHAKE_TIMEOUT_MS = 5_000;
const PING_INTERVAL_MS = 15_000;

export interface EndParams {
  readonly url: string | undefined;
  readonly port: number | undefined;
  readonly host: string;
  readonly origins: readonly string[];
}

type Close = () => Promise<void>;

/** A pulled cable closes nothing, so a peer that stays silent after a ping is taken to be gone. */
function watchPulse(socket: WebSocket): void {
  let isAlive = true;
  const timer = setInterval(() => {
    if (isAlive) socket.ping();
    else socket.terminate();
    isAlive = socket.isPaused;
  }, PING_INTERVAL_MS);
  const hear = (): void => {
    isAlive = true;
  };
  socket.on("pong", hear).on("message", hear);
  socket.on("close", () => clearInterval(timer));
}

/** Serves or connects, as the parameters say, and hands over each connection that is made. */
export async function openEnd(
  context: NodeContext<EndParams>,
  maxMessageBytes: number,
  onOpen: (socket: WebSocket) => void,
): Promise<Close> {
  const { url, host, port = 0, origins } = context.params;
  const onSocket = (socket: WebSocket): void => {
    watchPulse(socket);
    onOpen(socket);
  };
  if (url === undefined) {
    const listener = await listen({
      host,
      port,
      origins: origins.map((origin) => new URL(origin)).map((page) => `${page.protocol}//${page.host}`),
      maxMessageBytes,
      onSocket,
      onRequest: (_request, response) => respond(response, 426, "This port speaks WebSocket.\n"),
      onTrouble: (message) => context.warn(message),
    });
    context.note(`listening on ws://${listener.authority}/ (${listener.reach})`);
    return listener.close;
  }

  let current: WebSocket | undefined;
  const stop = await keepConnected(context, url, (attempt) => {
    const socket = new WebSocket(url, {
      maxPayload: maxMessageBytes,
      handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
      perMessageDeflate: false,
    });
    current = socket;
    socket.on("open", () => {
      onSocket(socket);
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
