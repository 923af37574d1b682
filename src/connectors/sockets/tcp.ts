import { connect, createServer, type Socket } from "node:net";
import { authorityOf } from "../hosts.ts";
import { reachOf, startListening } from "../listening.ts";
import { keepConnected } from "../reconnection.ts";
import type { Connection, Connector, WireAddress } from "../wire/wire.ts";
import { plainAddress, senderFilter } from "./addresses.ts";

const CONNECT_TIMEOUT_MS = 5_000;
const KEEP_ALIVE_MS = 5_000;
const FAREWELL_MS = 1_000;

export interface TcpParams {
  readonly mode: "listen" | "connect";
  readonly host: string;
  readonly port: number;
  readonly allow: readonly string[] | undefined;
}

function connectionOf(socket: Socket, name: string, isCaller: boolean): Connection {
  // A pulled cable closes nothing, so the system is asked to probe a silent line.
  socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      const deadline = setTimeout(() => socket.destroy(), FAREWELL_MS);
      socket.once("close", () => {
        clearTimeout(deadline);
        resolve();
      });
      // Closing with unread bytes would reset the connection, and lose what is still on its way.
      socket.resume().end();
    });
  return { name, stream: socket, sender: plainAddress(socket.remoteAddress), isCaller, close };
}

function dialer({ host, port }: TcpParams): Connector {
  const name = `tcp://${authorityOf(host, port)}`;
  return async (wire) => {
    let current: Socket | undefined;
    const stop = await keepConnected(wire.context, name, (attempt) => {
      const socket = connect({ host, port, timeout: CONNECT_TIMEOUT_MS });
      current = socket;
      socket.on("timeout", () => socket.destroy(new Error("it does not answer")));
      socket.on("error", (error) => attempt.lost(error));
      socket.on("close", () => attempt.lost("it closed the connection"));
      socket.on("connect", () => {
        wire.add(connectionOf(socket.setTimeout(0), name, false));
        attempt.up();
      });
    });
    return () => {
      stop();
      if (current?.connecting) current.destroy();
    };
  };
}

function listener({ host, port }: TcpParams): Connector {
  return async (wire) => {
    const { context } = wire;
    const server = createServer((socket) => {
      const sender = plainAddress(socket.remoteAddress);
      socket.on("error", (error) => context.warn(`lost the connection from ${sender}: ${error.message}`));
      if (socket.remoteAddress === undefined) socket.destroy();
      else if (wire.admits(sender)) wire.add(connectionOf(socket, sender, true));
      else {
        context.warn(`refused a connection from ${sender}, which is not in \`allow\``);
        socket.destroy();
      }
    });
    const authority = await startListening(server, host, port, context.warn);
    context.note(`listening on tcp://${authority} (${reachOf(host)})`);
    return () => new Promise((resolve) => server.close(() => resolve()));
  };
}

export function tcpAddress(params: TcpParams): WireAddress {
  const { mode, host, port, allow } = params;
  return {
    key: port === 0 ? undefined : `tcp ${mode} ${host} ${port}`,
    connect: mode === "listen" ? listener(params) : dialer(params),
    admits: senderFilter(allow),
  };
}
