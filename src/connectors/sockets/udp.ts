import type { RemoteInfo } from "node:dgram";
import type { LiveSensorContext, NodeContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { authorityOf, localAddressFor } from "../hosts.ts";
import { reachOf } from "../listening.ts";
import { type PayloadFormat, readPayload } from "../payload.ts";
import { type Hearer, SharedSocket } from "../shared-socket.ts";
import { resolveHost } from "../udp.ts";
import { encodeMessage } from "../wire/encode.ts";
import type { WriteParams } from "../wire/params.ts";
import { plainAddress, senderFilter } from "./addresses.ts";

/** With no refusal for this long after a packet, the receiver is taken to be back. */
const QUIET_MS = 1_000;

interface ReceiverParams {
  readonly host: string;
  readonly port: number;
  readonly allow: readonly string[] | undefined;
  readonly sender: boolean;
  readonly format: PayloadFormat;
  readonly maxBytes: number;
}

export function datagramReader(
  context: LiveSensorContext<ReceiverParams>,
): (bytes: Buffer, from: Pick<RemoteInfo, "address">) => void {
  const { params } = context;
  const admits = senderFilter(params.allow);
  return (bytes, { address }) => {
    const sender = plainAddress(address);
    if (!admits(sender))
      return context.drop("unauthorized", `refused a packet from ${sender}, which is not in \`allow\``);
    const read = readPayload(bytes, `from ${sender}`, context);
    // Boards print a line into a packet, with its end.
    const payload = typeof read === "string" ? read.replace(/\r?\n$|\r$/, "") : read;
    if (payload !== undefined) context.emit(params.sender ? { sender, payload } : payload);
  };
}

/** Gives each packet to every node that listens on its port. */
class Readers implements Hearer {
  readonly nodes = new Map<NodeContext<unknown>, Hearer["hear"]>();

  get isInUse(): boolean {
    return this.nodes.size > 0;
  }

  hear(packet: Buffer, sender: RemoteInfo): void {
    for (const read of this.nodes.values()) read(packet, sender);
  }

  warn(error: unknown): void {
    this.nodes.keys().next().value?.warn(messageOf(error));
  }
}

export async function receive(context: LiveSensorContext<ReceiverParams>): Promise<void> {
  const { host, port } = context.params;
  const { socket, leave } = await SharedSocket.listen(await resolveHost(host), port, Readers, ({ nodes }) => {
    nodes.set(context, datagramReader(context));
    return () => nodes.delete(context);
  });
  context.onClose(leave);
  context.note(`listening on udp://${authorityOf(host, socket.address().port)} (${reachOf(host)})`);
}

interface SenderParams extends WriteParams {
  readonly host: string;
  readonly port: number;
  readonly localPort: number | undefined;
  readonly broadcast: boolean;
}

export interface Sender {
  send(value: unknown): Promise<void> | undefined;
  close(): Promise<void>;
}

export async function openSender(context: NodeContext<SenderParams>): Promise<Sender> {
  const { host, port, localPort, broadcast } = context.params;
  const name = `udp://${authorityOf(host, port)}`;
  const address = await resolveHost(host);
  const { shared, socket: first } = await SharedSocket.forSending(localAddressFor(address), localPort ?? 0);
  const isOwn = localPort === undefined;
  let recovery: NodeJS.Timeout | undefined;
  let isOffline = false;

  function lose(error: NodeJS.ErrnoException): void {
    if (error.code === "EMSGSIZE") {
      context.drop("too-large", "a value is too large for a UDP packet");
      return;
    }
    const causes: Record<string, string> = {
      ECONNREFUSED: "nothing listens there",
      EINVAL: "the node that listens on `localPort` needs `host: 0.0.0.0`",
      EACCES: "if it is a broadcast address, set `broadcast: true`",
    };
    context.drop("unreachable", `cannot send to ${name}: ${causes[error.code ?? ""] ?? messageOf(error)}`);
    context.setStatus("offline");
    clearTimeout(recovery);
    [isOffline, recovery] = [true, undefined];
  }

  function recover(): void {
    isOffline = false;
    context.setStatus();
  }

  // Only a connected socket hears that its packets are refused. One that is shared must stay open to all.
  let isConnected = false;
  const connect = (): Promise<void> =>
    new Promise((resolve, reject) =>
      first.connect(port, address, (error?: Error) => {
        isConnected = !error;
        if (error) reject(error);
        else resolve();
      }),
    );
  if (isOwn) first.on("error", lose);

  async function transmit(bytes: Buffer): Promise<void> {
    // A shared socket is replaced when a listener wants it on another address.
    const socket = shared.current ?? (await shared.opened);
    if (broadcast) socket.setBroadcast(true);
    if (isOwn && !isConnected) await connect();
    const attempt = (): Promise<NodeJS.ErrnoException | null> =>
      new Promise((resolve) =>
        isOwn ? socket.send(bytes, resolve) : socket.send(bytes, port, address, resolve),
      );
    let error = await attempt();
    // A refusal is of the packet before. This one was not sent, so it is tried again.
    if (error?.code === "ECONNREFUSED") {
      lose(error);
      error = await attempt();
    }
    if (error) throw error;
    if (isOffline) recovery ??= setTimeout(recover, QUIET_MS);
  }

  return {
    send(value): Promise<void> | undefined {
      const bytes = encodeMessage(value, context);
      return bytes && transmit(bytes).catch(lose);
    },
    close(): Promise<void> {
      clearTimeout(recovery);
      return shared.leave();
    },
  };
}
