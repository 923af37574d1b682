import type { Socket } from "node:dgram";
import { FaultError } from "../../core/errors.ts";
import { type Share, Sharing } from "../sharing.ts";
import { bindSocket, bindSocketFor, closeSocket } from "../udp.ts";

export interface DmxSocket {
  readonly socket: Socket;
  /** Another program had the port first. */
  readonly isContested: boolean;
  close(): Promise<void>;
}

const sockets = new Sharing<symbol, DmxSocket>();
const bound = new Set<Socket>();

/** A failed send is reported to its own callback, and a node that listens adds its own handler. */
function ignoreReceiveError(): void {}

/** A socket on any free port, for sending to `address`. */
export async function ownSocket(address: string, setUp: (socket: Socket) => void): Promise<Share<Socket>> {
  const socket = (await bindSocketFor(address)).on("error", ignoreReceiveError);
  try {
    setUp(socket);
  } catch (error) {
    socket.close();
    throw error;
  }
  return { resource: socket, leave: () => closeSocket(socket) };
}

async function isTaken(address: string, port: number): Promise<boolean> {
  try {
    await closeSocket(await bindSocket(address, port));
    return false;
  } catch (error) {
    if (error instanceof FaultError && error.code === "port-in-use") return true;
    throw error;
  }
}

/**
 * A protocol's own port, which all nodes of this thread share. Lighting programs open it so that others can too,
 * though a unicast packet then reaches only one of them. With `onlyIfFree`, it fails where another has the port.
 */
export function shareSocket(address: string, port: number, onlyIfFree = false): Promise<Share<DmxSocket>> {
  return sockets.join(`${address} ${port}`, Symbol(), async () => {
    const isOurs = [...bound].some((socket) => socket.address().port === port);
    const isContested = port !== 0 && !isOurs && (await isTaken(address, port));
    if (isContested && onlyIfFree) throw new FaultError("port-in-use", `UDP port ${port} is in use.`);
    const socket = await bindSocket(address, port, { reuseAddr: port !== 0 });
    bound.add(socket.setMaxListeners(0).on("error", ignoreReceiveError));
    return {
      socket,
      isContested,
      close(): Promise<void> {
        bound.delete(socket);
        return closeSocket(socket);
      },
    };
  });
}
