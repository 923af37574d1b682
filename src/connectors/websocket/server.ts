import type { IncomingHttpHeaders } from "node:http";
import type { WebSocket } from "ws";
import { authorityOf } from "../hosts.ts";
import { refusalOf } from "../web/guard.ts";
import { type Listener, listen, respond } from "../web/listener.ts";
import { allowedOrigins } from "../web/origins.ts";
import { type Close, type End, MOST_IGNORED_BYTES } from "./end.ts";
import { watchPulse } from "./pulse.ts";

function originsOf({ context }: End): string[] {
  return allowedOrigins(context.params.origins);
}

/** One port, shared by all the nodes that serve on it. */
class Server {
  readonly ends = new Set<End>();
  readonly listener: Promise<Listener>;
  private readonly clients = new Map<WebSocket, IncomingHttpHeaders>();

  constructor(host: string, port: number) {
    const { ends } = this;
    this.listener = listen({
      host,
      port,
      get origins(): string[] {
        return [...ends].flatMap(originsOf);
      },
      get maxMessageBytes(): number {
        const limits = [...ends].flatMap(({ maxBytes }) => maxBytes ?? []);
        return limits.length > 0 ? Math.max(...limits) : MOST_IGNORED_BYTES;
      },
      onSocket: (socket, { headers }) => {
        watchPulse(socket);
        this.clients.set(socket, headers);
        socket.on("close", () => this.clients.delete(socket));
        for (const end of ends) offer(end, socket, headers);
      },
      onRequest: (_request, response) => respond(response, 426, "This port speaks WebSocket.\n"),
      onTrouble: (message) => [...ends][0]?.context.warn(message),
    });
  }

  add(end: End): void {
    this.ends.add(end);
    for (const [socket, headers] of this.clients) offer(end, socket, headers);
  }
}

/** Each node goes by its own `origins`, so that a page which may watch cannot thereby send. */
function offer(end: End, socket: WebSocket, headers: IncomingHttpHeaders): void {
  const refusal = refusalOf(headers, end.context.params.host, originsOf(end), { hasOrigins: true });
  if (refusal) end.context.warn(`leaves out a client of its port: ${refusal}`);
  else end.onOpen(socket);
}

const servers = new Map<string, Server>();

/** Hands `end` each client of the port, those that are connected already among them. */
export async function serve(end: End): Promise<Close> {
  const { host, port = 0 } = end.context.params;
  const place = authorityOf(host, port);
  const server = servers.get(place) ?? new Server(host, port);
  if (port !== 0) servers.set(place, server);
  server.add(end);
  const leave = (): boolean => {
    server.ends.delete(end);
    if (server.ends.size === 0) servers.delete(place);
    return server.ends.size === 0;
  };
  const listener = await server.listener.catch((error: unknown) => {
    leave();
    throw error;
  });
  end.context.note(`listening on ws://${listener.authority}/ (${listener.reach})`);
  return async () => {
    if (leave()) await listener.close();
  };
}
