import type { RemoteInfo, Socket } from "node:dgram";
import { FaultError, messageOf } from "../core/errors.ts";
import { bindSocket, closeSocket } from "./udp.ts";

/** What hears a socket's packets. */
export interface Hearer {
  hear(packet: Buffer, sender: RemoteInfo): void;
  warn(error: unknown): void;
  /** Whether any node still listens through it. */
  readonly isInUse: boolean;
}

/** Room for a burst while the workflow is busy. The system may grant less. */
const RECEIVE_BUFFER_BYTES = 4 * 2 ** 20;

const shared = new Set<SharedSocket>();

/** One UDP port, open for as long as any node listens on it or sends from it. */
export class SharedSocket {
  /** The socket, except while it is being opened. */
  current: Socket | undefined;
  opened: Promise<Socket>;
  address: string;
  private readonly port: number;
  private hearer: Hearer | undefined;
  private users = 0;

  private constructor(address: string, port: number) {
    this.address = address;
    this.port = port;
    this.opened = this.bind();
    if (port !== 0) shared.add(this);
  }

  /**
   * Lets a node listen on a port. All its nodes share one hearer, and so must be of one kind. `enter` adds the node
   * to that hearer, and gives the function that takes it out.
   */
  static async listen<Kind extends Hearer>(
    address: string,
    port: number,
    kind: new () => Kind,
    enter: (hearer: Kind) => () => void,
  ): Promise<{ socket: Socket; leave(): Promise<void> }> {
    const onPort = SharedSocket.onPort(port);
    const found = onPort.find((each) => each.address === address) ?? onPort.find((each) => !each.hearer);
    // A sender's socket moves to the listener's address, so it does not matter which of them opens first.
    if (found && found.address !== address) found.moveTo(address);
    const joined = (found ?? new SharedSocket(address, port)).join();
    joined.hearer ??= new kind();
    const { hearer } = joined;
    if (!(hearer instanceof kind)) {
      await joined.leave();
      throw new FaultError("port-in-use", `UDP port ${port} is read by a node of another kind.`);
    }
    const exit = enter(hearer);
    const leave = (): Promise<void> => {
      exit();
      if (!hearer.isInUse) joined.hearer = undefined;
      return joined.leave();
    };
    const socket = await joined.openedOr(leave);
    try {
      socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
    } catch (error) {
      // macOS refuses a size above its limit, where Linux gives what it can.
      hearer.warn(`The system gave no room for a burst of packets, so some may be lost: ${messageOf(error)}`);
    }
    return { socket, leave };
  }

  /** Takes whichever socket has `port`, and opens one on `address` if there is none. */
  static async forSending(address: string, port: number): Promise<{ shared: SharedSocket; socket: Socket }> {
    const onPort = SharedSocket.onPort(port);
    const found = onPort.find((each) => each.address === address) ?? onPort[0];
    const joined = (found ?? new SharedSocket(address, port)).join();
    return { shared: joined, socket: await joined.openedOr(() => joined.leave()) };
  }

  private static onPort(port: number): SharedSocket[] {
    return [...shared].filter((each) => each.port === port);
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

  private openedOr(leave: () => Promise<void>): Promise<Socket> {
    return this.opened.catch(async (error) => {
      await leave();
      throw error;
    });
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
