import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { FaultError, messageOf } from "../core/errors.ts";
import { authorityOf, isLoopback } from "./hosts.ts";

const MOST_CONNECTIONS = 256;

/** Who can reach a listener, in words. */
export function reachOf(host: string): string {
  return isLoopback(host) ? "this machine only" : "open to the network";
}

/** Starts a TCP or HTTP server, and gives its host and port as they stand in a URL. */
export async function startListening(
  server: Server,
  host: string,
  port: number,
  onTrouble: (message: string) => void,
): Promise<string> {
  server.maxConnections = MOST_CONNECTIONS;
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    const [code, cause] =
      (error as NodeJS.ErrnoException).code === "EADDRINUSE"
        ? ["port-in-use", "the port is in use. Choose another"]
        : ["cannot-listen", messageOf(error)];
    throw new FaultError(code, `cannot listen on ${authorityOf(host, port)}: ${cause}`, { cause: error });
  }
  server.on("error", (error) => onTrouble(error.message));
  server.on("drop", () => onTrouble(`refused a connection: ${MOST_CONNECTIONS} are open already`));
  return authorityOf(host, (server.address() as AddressInfo).port);
}
