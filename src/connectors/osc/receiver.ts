import type { RemoteInfo, Socket } from "node:dgram";
import type { LiveSensorContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { authorityOf, isLoopback } from "../hosts.ts";
import { bindSocket, closeSocket, resolveHost } from "../udp.ts";
import { decodePacket, type OscMessage, type PacketSink } from "./decode.ts";
import { compilePattern, isPattern } from "./pattern.ts";

/** Room for a burst while the workflow is busy. The system may grant less. */
const RECEIVE_BUFFER_BYTES = 4 * 2 ** 20;

interface Listener {
  readonly context: LiveSensorContext<unknown>;
  /** The message as this node should see it, if it is for this node. */
  select(message: OscMessage): OscMessage | undefined;
}

/** One UDP port, shared by all the nodes that listen on it. */
class Port implements PacketSink {
  readonly listeners: Listener[] = [];
  readonly socket: Promise<Socket>;
  private sender: RemoteInfo | undefined;
  private hasSaidUnwanted = false;

  constructor(address: string, port: number) {
    this.socket = bindSocket(address, port).then((socket) => {
      const warn = (error: unknown): void => this.listeners[0]?.context.warn(messageOf(error));
      socket.on("error", warn).on("message", (packet, sender) => {
        this.sender = sender;
        decodePacket(packet, this);
      });
      try {
        socket.setRecvBufferSize(RECEIVE_BUFFER_BYTES);
      } catch (error) {
        warn(error);
      }
      return socket;
    });
  }

  message(message: OscMessage, time: Micros | undefined): void {
    let isWanted = false;
    for (const { context, select } of this.listeners) {
      const selected = select(message);
      if (!selected) continue;
      isWanted = true;
      context.emit(selected, time);
    }
    if (isWanted || this.hasSaidUnwanted) return;
    this.hasSaidUnwanted = true;
    const shown = JSON.stringify(message.address);
    this.listeners[0]?.context.note(
      `Messages that match no \`address\` are ignored. The first was ${shown}.`,
    );
  }

  malformed(problem: string): void {
    this.listeners[0]?.context.drop(
      "unreadable",
      `A packet from ${this.sender?.address} is not OSC: ${problem}.`,
    );
  }
}

const ports = new Map<string, Port>();

function selector(wanted: string | undefined): Listener["select"] {
  const matches = wanted === undefined ? undefined : compilePattern(wanted);
  if (wanted === undefined || !matches) return (message) => message;
  if (isPattern(wanted)) return (message) => (matches(message.address) ? message : undefined);
  return (message) => {
    if (message.address === wanted) return message;
    // In OSC a sender may use a pattern too, to reach several plain addresses at once.
    return compilePattern(message.address)?.(wanted) ? { address: wanted, args: message.args } : undefined;
  };
}

export async function listenForOsc(
  context: LiveSensorContext<{ host: string; port: number; address: string | undefined }>,
): Promise<void> {
  const { params } = context;
  const host = await resolveHost(params.host);
  const place = authorityOf(host, params.port);
  const port = ports.get(place) ?? new Port(host, params.port);
  if (params.port !== 0) ports.set(place, port);
  const listener = { context, select: selector(params.address) };
  port.listeners.push(listener);
  const leave = (): boolean => {
    port.listeners.splice(port.listeners.indexOf(listener), 1);
    if (port.listeners.length === 0) ports.delete(place);
    return port.listeners.length === 0;
  };
  const socket = await port.socket.catch((error) => {
    leave();
    throw error;
  });
  context.onClose(() => (leave() ? closeSocket(socket) : undefined));
  const reach = isLoopback(host)
    ? "from this machine only (set `host` to 0.0.0.0 for others)"
    : "from the network";
  context.note(`listening for OSC on udp://${authorityOf(host, socket.address().port)}, ${reach}`);
}
