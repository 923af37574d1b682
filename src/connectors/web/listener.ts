import {
  createServer,
  type IncomingMessage,
  type OutgoingHttpHeaders,
  type RequestListener,
  type ServerResponse,
} from "node:http";
import { createServer as createSecureServer } from "node:https";
import { type WebSocket, WebSocketServer } from "ws";
import { reachOf, startListening } from "../listening.ts";
import { refusalOf } from "./guard.ts";

const GOING_AWAY = 1001;
const FAREWELL_MS = 1_000;

const SAFE_HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
};

export interface ListenerOptions {
  readonly host: string;
  /** 0 takes any free port. */
  readonly port: number;
  /** The origins of pages that may connect, besides the listener's own. Read at each request. */
  readonly origins?: readonly string[];
  /** Serves HTTPS with this certificate and key, in PEM. */
  readonly tls?: { readonly cert: string | Buffer; readonly key: string | Buffer };
  /** A larger WebSocket message ends its connection. Read as each connection is made. */
  readonly maxMessageBytes: number;
  /** Whether a caller may open a WebSocket. Any may, if this is absent. */
  admits?(request: IncomingMessage): boolean;
  onRequest(request: IncomingMessage, response: ServerResponse): void;
  onSocket(socket: WebSocket, request: IncomingMessage): void;
  /** Hears of refused and broken connections, which the listener lives through. */
  onTrouble(message: string): void;
}

export interface Listener {
  /** The host and port, as they stand in a URL. */
  readonly authority: string;
  /** Who can reach it, in words. */
  readonly reach: string;
  close(): Promise<void>;
}

export function respond(
  response: ServerResponse,
  status: number,
  body: string,
  type = "text/plain",
  headers: OutgoingHttpHeaders = {},
): void {
  response
    .writeHead(status, { ...SAFE_HEADERS, "content-type": `${type}; charset=utf-8`, ...headers })
    .end(body);
}

/** Lets what was sent go out, but does not wait long for a peer that has stalled. */
export function closeSocket(socket: WebSocket): Promise<void> {
  if (socket.readyState === socket.CLOSED) return Promise.resolve();
  return new Promise((resolve) => {
    const deadline = setTimeout(() => socket.terminate(), FAREWELL_MS);
    socket.once("close", () => {
      clearTimeout(deadline);
      resolve();
    });
    socket.close(GOING_AWAY);
  });
}

/** Serves HTTP and WebSocket on one port, to callers whose `Host` and `Origin` pass. */
export async function listen(options: ListenerOptions): Promise<Listener> {
  const { host, port, tls, onTrouble } = options;
  const refuse = (request: IncomingMessage): string | undefined => {
    const { origins } = options;
    const guard = { isSecure: tls !== undefined, hasOrigins: origins !== undefined };
    const refusal = refusalOf(request.headers, host, origins ?? [], guard);
    if (refusal) onTrouble(`refused a connection: ${refusal}`);
    return refusal;
  };
  const upgrader = new WebSocketServer({ noServer: true });
  const onRequest: RequestListener = (request, response) => {
    const refusal = refuse(request);
    if (refusal) respond(response, 403, `Refused: ${refusal}.\n`);
    else options.onRequest(request, response);
  };
  const server = tls ? createSecureServer(tls, onRequest) : createServer(onRequest);
  server.on("upgrade", (request, stream, head) => {
    stream.on("error", () => stream.destroy());
    const refusal = refuse(request);
    if (refusal || options.admits?.(request) === false) {
      const answer = "HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n";
      stream.end(refusal ? `${answer}Refused: ${refusal}.\n` : answer, () => stream.destroy());
      return;
    }
    upgrader.options.maxPayload = options.maxMessageBytes;
    upgrader.handleUpgrade(request, stream, head, (socket) => {
      socket.on("error", (error) => onTrouble(`closed a connection: ${socketTrouble(error, options)}`));
      options.onSocket(socket, request);
    });
  });

  return {
    authority: await startListening(server, host, port, onTrouble),
    reach: reachOf(host),
    async close(): Promise<void> {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await Promise.all([closed, ...[...upgrader.clients].map(closeSocket)]);
    },
  };
}

export function socketTrouble(error: NodeJS.ErrnoException, limit: { maxMessageBytes: number }): string {
  return error.code === "WS_ERR_UNSUPPORTED_MESSAGE_LENGTH"
    ? `a message was over the limit of ${limit.maxMessageBytes} bytes`
    : error.message || String(error.code);
}
