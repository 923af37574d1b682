import { createHash } from "node:crypto";
import { once } from "node:events";
import { Server, type Socket } from "node:net";
import { connect, createServer, type TLSSocket } from "node:tls";
import type { Listener } from "@libp2p/interface";
import type { Lane } from "../../../cluster/substrate.ts";
import { assert } from "../../../core/errors.ts";
import { type Address, splitAddress } from "./address.ts";

const CHACHA = "TLS_CHACHA20_POLY1305_SHA256";
/** AES is twice as quick where the processor has instructions for it, and far slower on a small board that has none. */
const HAS_QUICK_AES = process.arch === "x64" || process.platform === "darwin";
const TLS = {
  minVersion: "TLSv1.3",
  ciphers: HAS_QUICK_AES ? `TLS_AES_128_GCM_SHA256:${CHACHA}` : CHACHA,
} as const;
/** The first byte that a TLS client sends. libp2p's is the length of its first line, which is 19. */
const TLS_HANDSHAKE = 22;
const HANDSHAKE_TIMEOUT_MS = 20_000;

function identityOf(secret: Uint8Array, lane: Lane): string {
  return `${lane} ${createHash("sha256").update(secret).digest("hex")}`;
}

/**
 * The sockets that carry links. Each is TLS with a key for that link alone, which the two peers have exchanged over
 * libp2p. libp2p's own streams encrypt and frame in JavaScript, which would double a hop's delay.
 */
export class LaneSockets {
  private readonly open = new Set<Socket>();
  private readonly expected = new Map<string, { secret: Uint8Array; take(socket: TLSSocket): void }>();
  private readonly identities = new WeakMap<TLSSocket, string>();
  private readonly server = createServer({
    ...TLS,
    handshakeTimeout: HANDSHAKE_TIMEOUT_MS,
    pskCallback: (socket, identity) => {
      this.identities.set(socket, identity);
      return this.expected.get(identity)?.secret ?? null;
    },
  });

  constructor() {
    this.server.on("tlsClientError", (_error, socket) => socket.destroy());
    this.server.on("secureConnection", (socket) => {
      const identity = this.identities.get(socket) ?? "";
      const waiter = this.expected.get(identity);
      this.expected.delete(identity);
      if (waiter) waiter.take(this.keep(socket));
      else socket.destroy();
    });
  }

  /** Takes the TLS callers of libp2p's listener, so that a peer needs only one port. */
  share(listener: Listener): void {
    const { server } = listener as Listener & { server?: Server };
    assert(server instanceof Server, "libp2p keeps its TCP server in `server`");
    const [toLibp2p] = server.listeners("connection") as [(socket: Socket) => void];
    server.removeAllListeners("connection").on("connection", (socket) => {
      const timer = setTimeout(() => socket.destroy(), HANDSHAKE_TIMEOUT_MS).unref();
      this.keep(socket).once("data", (first: Buffer) => {
        clearTimeout(timer);
        this.open.delete(socket);
        socket.pause().unshift(first);
        if (!server.listening) socket.destroy();
        else if (first[0] === TLS_HANDSHAKE) this.server.emit("connection", socket);
        else toLibp2p(socket.resume());
      });
    });
  }

  /** Gives the socket of the caller that has `secret`, once it has come. */
  expect(secret: Uint8Array, lane: Lane, signal: AbortSignal): Promise<TLSSocket> {
    const identity = identityOf(secret, lane);
    return new Promise((take, reject) => {
      this.expected.set(identity, { secret, take });
      signal.addEventListener("abort", () => {
        if (this.expected.delete(identity)) reject(new Error("it did not call back"));
      });
    });
  }

  async call(address: Address, secret: Uint8Array, lane: Lane, signal: AbortSignal): Promise<TLSSocket> {
    const pskCallback = (): { psk: Uint8Array; identity: string } => ({
      psk: secret,
      identity: identityOf(secret, lane),
    });
    // Node checks a certificate only where the key was not used, and no certificate may stand in for that.
    const checkServerIdentity = (): Error => new Error("it does not have the link's key");
    const socket = this.keep(connect({ ...TLS, ...splitAddress(address), pskCallback, checkServerIdentity }));
    try {
      await once(socket, "secureConnect", { signal });
      // Also where NODE_TLS_REJECT_UNAUTHORIZED has turned that check off.
      if (!socket.isSessionReused()) throw checkServerIdentity();
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  /** Settles once all that was written has left, and the other ends have closed too. */
  async end(): Promise<void> {
    await Promise.all(
      [...this.open].map((socket) => new Promise((done) => socket.end().once("close", done))),
    );
  }

  destroy(): void {
    for (const socket of this.open) socket.destroy();
  }

  /** An error is followed by `close`, which is what a channel listens for. */
  private keep<Kept extends Socket>(socket: Kept): Kept {
    this.open.add(socket);
    socket.setNoDelay().on("error", () => {});
    return socket.once("close", () => this.open.delete(socket));
  }
}
