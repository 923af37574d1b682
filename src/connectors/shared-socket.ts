import type { RemoteInfo, Socket } from "node:dgram";
import { bindSocket, closeSocket } from "./udp.ts";

/** What hears a socket's packets. */
export interface Hearer {
  hear(packet: Buffer, sender: RemoteInfo): void;
  warn(error: unknown): void;
}

const shared = new Set<SharedSocket>();

/** One UDP port, open for as long as any node listens on it or sends from it. */
export class SharedSocket {
  hearer: Hearer | undefined;
  /** The socket, except while it is being opened. */
  current: Socket | undefined;
  opened: Promise<Socket>;
  address: string;
  private readonly port: number;
  private users = 0;

  private constructor(address: string, port: number) {
    this.address = address;
    this.port = port;
    this.opened = this.bind();
    if (port !== 0) shared.add(this);
  }

  /** A sender's socket moves to the listener's address, so it does not matter which of them opens first. */
  static forListening(address: string, port: number): SharedSocket {
    const onPort = [...shared].filter((each) => each.port === port);
    const found = onPort.find((each) => each.address === address) ?? onPort.find((each) => !each.hearer);
    if (found && found.address !== address) found.moveTo(address);
    return (found ?? new SharedSocket(address, port)).join();
  }

  /** Takes whichever socket has `port`, and opens one on `address` if there is none. */
  static forSending(address: string, port: number): SharedSocket {
    const onPort = [...shared].filter((each) => each.port === port);
    const found = onPort.find((each) => each.address === address) ?? onPort[0];
    return (found ?? new SharedSocket(address, port)).join();
  }

  async leave(): Promise<void> {
    if (--this.users > 0) return;
    shared.delete(this);
    await this.close();
  }

  private join(): this {
    this.users++;
    return this;
  }

  private async close(): Promise<void> {
    // Whoever opened it has reported a failure.
    const socket = this.current ?? (await this.opened.catch(() => undefined));
    this.current = undefined;
    if (socket) await closeSocket(socket);
  }

  private moveTo(address: string): void {
    this.address = address;
    this.opened = this.close().then(() => this.bind());
  }

  private async bind(): Promise<Socket> {
    const socket = await bindSocket(this.address, this.port);
    socket.on("error", (error) => this.hearer?.warn(error));
    socket.on("message", (packet, sender) => this.hearer?.hear(packet, sender));
    this.current = socket;
    return socket;
  }
}
