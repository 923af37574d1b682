import { createSocket, type Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { isIP } from "node:net";
import { FaultError, messageOf } from "../core/errors.ts";
import { authorityOf, localAddressFor } from "./hosts.ts";

/** Prefers IPv4, because most OSC programs listen on nothing else. */
export async function resolveHost(host: string): Promise<string> {
  if (isIP(host)) return host;
  try {
    const found = await lookup(host, { all: true });
    return (found.find(({ family }) => family === 4) ?? (found[0] as { address: string })).address;
  } catch (error) {
    throw new FaultError("host-not-found", `The host "${host}" was not found (${messageOf(error)}).`, {
      cause: error,
    });
  }
}

const BIND_CAUSES: Readonly<Record<string, string>> = {
  EADDRINUSE: "another program is using it. Stop that, or choose another `port`",
  EADDRNOTAVAIL: "this machine has no such address. Set `host` to one of its own, or to 0.0.0.0 for all",
  EACCES: "ports below 1024 need special rights. Choose another `port`",
};

/** With `reuseAddr`, other programs that ask likewise can have the port too. */
export async function bindSocket(
  address: string,
  port: number,
  { reuseAddr = false }: { reuseAddr?: boolean } = {},
): Promise<Socket> {
  const family = isIP(address);
  // Addresses are resolved already. Node's own look-up would put each send off until the next tick.
  const socket = createSocket({
    type: family === 6 ? "udp6" : "udp4",
    reuseAddr,
    lookup: (host, _options, done) => done(null, host, family),
  });
  try {
    const listening = once(socket, "listening");
    socket.bind({ address, port, exclusive: true });
    await listening;
    return socket;
  } catch (error) {
    socket.close();
    const { code = "" } = error as NodeJS.ErrnoException;
    const message = `UDP ${authorityOf(address, port)} cannot be opened: ${BIND_CAUSES[code] ?? messageOf(error)}.`;
    throw new FaultError(code === "EADDRINUSE" ? "port-in-use" : "cannot-listen", message, { cause: error });
  }
}

/** Any free port from which `address` can be reached. */
export function bindSocketFor(address: string): Promise<Socket> {
  return bindSocket(localAddressFor(address), 0);
}

export function closeSocket(socket: Socket): Promise<void> {
  return new Promise((resolve) => socket.close(resolve));
}
