import type { NodeContext } from "../../core/context.ts";
import { isRecord } from "../../core/value-path.ts";
import { authorityOf, isLoopback, localAddressFor } from "../hosts.ts";
import { SharedSocket } from "../shared-socket.ts";
import { resolveHost } from "../udp.ts";
import { argumentsOf, encodeMessage } from "./encode.ts";

/** With this many packets not yet taken by the system, the workflow waits. */
const MOST_UNSENT = 1_024;

type SenderContext = NodeContext<{
  host: string;
  port: number;
  localPort: number | undefined;
  address: string | undefined;
  types: string | undefined;
}>;

/** The socket is not connected, so a receiver that is not there yet costs no later message. */
export class OscSender {
  private readonly socket: SharedSocket;
  private readonly host: string;
  private readonly port: number;
  private readonly onSent: (error: Error | null) => void;
  private readonly waiting: (() => void)[] = [];
  private unsent = 0;

  private constructor(socket: SharedSocket, host: string, context: SenderContext) {
    this.socket = socket;
    this.host = host;
    this.port = context.params.port;
    this.onSent = (error) => {
      if (error) {
        const isShutIn = isLoopback(socket.address) && !isLoopback(host);
        const cause = isShutIn ? "the osc-in on `localPort` needs `host: 0.0.0.0`" : error.message;
        context.drop("unsent", `OSC to ${authorityOf(host, this.port)} was not sent: ${cause}`);
      }
      if (--this.unsent === 0 && this.waiting.length > 0)
        for (const resume of this.waiting.splice(0)) resume();
    };
  }

  static async open(context: SenderContext): Promise<OscSender> {
    const host = await resolveHost(context.params.host);
    const { shared } = await SharedSocket.forSending(localAddressFor(host), context.params.localPort ?? 0);
    return new OscSender(shared, host, context);
  }

  send(value: unknown, { address, types }: SenderContext["params"]): Promise<void> | undefined {
    const to = address ?? (isRecord(value) ? value.address : undefined);
    if (typeof to !== "string" || !to.startsWith("/") || to.includes("\0")) {
      throw new Error(
        "There is no OSC address to send to. Set `address`, or give the value one that starts with /.",
      );
    }
    const packet = encodeMessage(to, argumentsOf(value), types);
    const { current, opened } = this.socket;
    if (current) current.send(packet, this.port, this.host, this.onSent);
    else opened.then((socket) => socket.send(packet, this.port, this.host, this.onSent)).catch(this.onSent);
    return ++this.unsent >= MOST_UNSENT ? this.allSent() : undefined;
  }

  async close(): Promise<void> {
    if (this.unsent > 0) await this.allSent();
    await this.socket.leave();
  }

  private allSent(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }
}
