import type { Socket } from "node:dgram";
import type { NodeContext } from "../../core/context.ts";
import { isRecord } from "../../core/value-path.ts";
import { authorityOf } from "../hosts.ts";
import { bindSocketFor, closeSocket, resolveHost } from "../udp.ts";
import { argumentsOf, encodeMessage } from "./encode.ts";

/** With this many packets not yet taken by the system, the workflow waits. */
const MOST_UNSENT = 1_024;

type SenderContext = NodeContext<{
  host: string;
  port: number;
  address: string | undefined;
  types: string | undefined;
}>;

/** The socket is not connected, so a receiver that is not there yet costs no later message. */
export class OscSender {
  private readonly socket: Socket;
  private readonly host: string;
  private readonly port: number;
  private readonly onSent: (error: Error | null) => void;
  private readonly waiting: (() => void)[] = [];
  private unsent = 0;

  private constructor(socket: Socket, host: string, context: SenderContext) {
    this.socket = socket;
    this.host = host;
    this.port = context.params.port;
    this.onSent = (error) => {
      if (error)
        context.drop("unsent", `OSC to ${authorityOf(host, this.port)} was not sent: ${error.message}`);
      if (--this.unsent === 0 && this.waiting.length > 0)
        for (const resume of this.waiting.splice(0)) resume();
    };
    socket.on("error", (error) => context.warn(error.message));
  }

  static async open(context: SenderContext): Promise<OscSender> {
    const host = await resolveHost(context.params.host);
    return new OscSender(await bindSocketFor(host), host, context);
  }

  send(value: unknown, { address, types }: SenderContext["params"]): Promise<void> | undefined {
    const to = address ?? (isRecord(value) ? value.address : undefined);
    if (typeof to !== "string" || !to.startsWith("/") || to.includes("\0")) {
      throw new Error(
        "There is no OSC address to send to. Set `address`, or give the value one that starts with /.",
      );
    }
    this.socket.send(encodeMessage(to, argumentsOf(value), types), this.port, this.host, this.onSent);
    return ++this.unsent >= MOST_UNSENT ? this.allSent() : undefined;
  }

  async close(): Promise<void> {
    if (this.unsent > 0) await this.allSent();
    await closeSocket(this.socket);
  }

  private allSent(): Promise<void> {
    return new Promise((resolve) => this.waiting.push(resolve));
  }
}
