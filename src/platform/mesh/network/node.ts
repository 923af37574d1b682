import { createServer } from "node:net";
import type { Connection, Libp2p, Transport } from "@libp2p/interface";
import { type TCPComponents, tcp } from "@libp2p/tcp";
import { yamux } from "@libp2p/yamux";
import type { Multiaddr } from "@multiformats/multiaddr";
import { createLibp2p } from "libp2p";
import { FaultError, MistakeError, messageOf } from "../../../core/errors.ts";
import { ownMember } from "../../../core/value-path.ts";
import { type Address, addressOf, resolveAddress, splitAddress } from "./address.ts";
import { type KeyCheck, keyedNoise } from "./key-proof.ts";
import type { LaneSockets } from "./lane-sockets.ts";

const OPEN_TIMEOUT_MS = 5_000;
/** For the rest of a link, once a peer has proved the key: it is there, and at worst busy. */
export const LINKING_TIMEOUT_MS = 20_000;

interface Dialler {
  /** Always opens a new connection, to this very address. */
  dial(address: Multiaddr, options: { signal: AbortSignal }): Promise<Connection>;
}

export type NetworkNode = Libp2p<{
  dialler: { open(address: Multiaddr): Promise<Connection> };
}>;

export interface NodeOptions extends KeyCheck {
  /** Without it the node only visits: it takes no calls, and has no part in the DHT. */
  readonly listen: Address | undefined;
  readonly sockets: LaneSockets;
  /** Spares the DHT from waiting for peers that are known to be away. */
  isAway(peer: string): boolean;
}

/** libp2p needs it, and Node 20 lacks it. */
function addWithResolvers(): void {
  if ("withResolvers" in Promise) return;
  const value = (): object => {
    const parts = {};
    const promise = new Promise((resolve, reject) => Object.assign(parts, { resolve, reject }));
    return { promise, ...parts };
  };
  Object.defineProperty(Promise, "withResolvers", { value, writable: true, configurable: true });
}

function listenFailure(address: Address, error: unknown): Error {
  const start = `Cannot listen on ${address}`;
  switch (ownMember(error, "code")) {
    case "EADDRINUSE":
      return new FaultError(
        "port-in-use",
        `${start}: the port is in use. End what has it, or choose another.`,
      );
    case "EADDRNOTAVAIL":
    case "ENOTFOUND":
    case "EAI_AGAIN":
      return new MistakeError({
        message: `${start}: that is not an address of this machine.`,
        hint: "Give one of its own, or 0.0.0.0 for all of them.",
      });
    default:
      return new FaultError("cannot-listen", `${start}: ${messageOf(error)}`);
  }
}

/** Tries the port first, because libp2p's own error has lost the cause's code. */
async function listenable(address: Address): Promise<string> {
  try {
    const [location] = (await resolveAddress(address)) as [Multiaddr];
    await new Promise((resolve, reject) => {
      const server = createServer().once("error", reject);
      server.listen(splitAddress(addressOf(location)), () => server.close(resolve));
    });
    return location.toString();
  } catch (error) {
    throw error instanceof MistakeError ? error : listenFailure(address, error);
  }
}

/** Makes a libp2p node with a new id, and does not start it. It contacts nothing by itself. */
export async function createNode(options: NodeOptions): Promise<NetworkNode> {
  addWithResolvers();
  const listen = options.listen === undefined ? [] : [await listenable(options.listen)];
  const dialler = ({
    transportManager,
  }: {
    transportManager: Dialler;
  }): NetworkNode["services"]["dialler"] => ({
    async open(address) {
      // The signal stays tied to the socket, so it must not fire once the connection is open.
      const controller = new AbortController();
      const timer = setTimeout(() => controller.abort(), OPEN_TIMEOUT_MS);
      return transportManager.dial(address, { signal: controller.signal }).finally(() => clearTimeout(timer));
    },
  });
  const transport = (components: TCPComponents): Transport => {
    const plain = tcp()(components);
    const createListener = plain.createListener.bind(plain);
    plain.createListener = (listenerOptions) => {
      const listener = createListener(listenerOptions);
      options.sockets.share(listener);
      return listener;
    };
    return plain;
  };
  return createLibp2p({
    start: false,
    addresses: { listen },
    transports: [transport],
    connectionEncrypters: [keyedNoise(options)],
    streamMuxers: [yamux()],
    // Links watch themselves, and are more patient with a peer that is merely busy.
    connectionMonitor: { enabled: false },
    connectionManager: {
      inboundConnectionThreshold: 200,
      maxIncomingPendingConnections: 200,
      maxConnections: 2_000,
      inboundUpgradeTimeout: LINKING_TIMEOUT_MS,
    },
    connectionGater: { denyDialPeer: (peer) => options.isAway(peer.toString()) },
    services: { dialler, ...(listen.length > 0 && (await import("./dht.ts")).dhtServices()) },
  });
}
