import type { RemoteInfo } from "node:dgram";
import { fromWallTime } from "../../core/clock.ts";
import type { LiveSensorContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { setNewest } from "../../core/recent.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { authorityOf, isLoopback } from "../hosts.ts";
import { type Hearer, SharedSocket } from "../shared-socket.ts";
import { resolveHost } from "../udp.ts";
import { decodePacket, type OscMessage, type PacketSink } from "./decode.ts";
import { compilePattern, isPattern } from "./pattern.ts";
import { SenderClock } from "./sender-clock.ts";

const MOST_CLOCKS = 1_024;
const DAY: Micros = 86_400 * SECOND;

type ReceiverContext = LiveSensorContext<{
  readonly host: string;
  readonly port: number;
  readonly address: string | undefined;
  readonly time: "auto" | "arrival" | "tag";
  readonly lateness: Micros;
}>;

interface Listener {
  readonly context: ReceiverContext;
  /** The message as this node should see it, if it is for this node. */
  select(message: OscMessage): OscMessage | undefined;
}

function describeShift(shift: Micros): string {
  if (Math.abs(shift) > 365 * DAY) return "do not show the date, and may count from its start";
  const span = formatDuration(Math.round(Math.abs(shift) / MILLISECOND) * MILLISECOND);
  return `are ${span} ${shift > 0 ? "behind" : "ahead of"} this machine's clock`;
}

/** Hands the packets of one port to all the nodes that listen on it. */
class Receiver implements Hearer, PacketSink {
  readonly listeners: Listener[] = [];
  /** By address and port, the least recently heard first. The nodes share them, so that one tag gives one time. */
  private readonly clocks = new Map<string, SenderClock>();
  /** A packet's messages from its first tagged one on. They wait until its newest tag is known. */
  private waiting: [OscMessage, Micros | undefined][] = [];
  private sender: RemoteInfo | undefined;
  private hasSaidUnwanted = false;

  get isInUse(): boolean {
    return this.listeners.length > 0;
  }

  hear(packet: Buffer, sender: RemoteInfo): void {
    this.sender = sender;
    decodePacket(packet, this);
    if (this.waiting.length === 0) return;
    const { waiting } = this;
    this.waiting = [];
    const newest = waiting.reduce((most, [, tag]) => Math.max(most, tag ?? most), -Infinity);
    const shift = this.shiftFor(sender, newest);
    for (const [message, tag] of waiting) this.deliver(message, tag, shift);
  }

  message(message: OscMessage, tag: Micros | undefined): void {
    if (tag === undefined && this.waiting.length === 0) this.deliver(message, undefined, 0);
    else this.waiting.push([message, tag]);
  }

  malformed(problem: string): void {
    this.listeners[0]?.context.drop(
      "unreadable",
      `A packet from ${this.sender?.address} is not OSC: ${problem}.`,
    );
  }

  warn(error: unknown): void {
    this.listeners[0]?.context.warn(messageOf(error));
  }

  private shiftFor({ address, port }: RemoteInfo, tag: Micros): Micros {
    const following = this.listeners.filter(({ context }) => context.params.time === "auto");
    const first = following[0]?.context;
    if (!first) return 0;
    const name = authorityOf(address, port);
    const clock = this.clocks.get(name) ?? new SenderClock();
    setNewest(this.clocks, name, clock, MOST_CLOCKS);
    const lateness = Math.min(...following.map(({ context }) => context.params.lateness));
    if (clock.observe(tag, first.clock.now(), lateness)) {
      first.warn(
        `The time tags from ${address} ${describeShift(clock.shift)}. They are moved onto this machine's clock, and keep their spacing. Set \`time\` to tag to take them as they are.`,
      );
    }
    return clock.shift;
  }

  private deliver(message: OscMessage, tag: Micros | undefined, shift: Micros): void {
    let isWanted = false;
    for (const { context, select } of this.listeners) {
      const selected = select(message);
      if (!selected) continue;
      isWanted = true;
      if (tag === undefined || context.params.time === "arrival") context.emit(selected);
      else
        context.emit(
          selected,
          context.params.time === "tag" ? fromWallTime(tag, context.clock) : tag + shift,
        );
    }
    if (isWanted || this.hasSaidUnwanted) return;
    this.hasSaidUnwanted = true;
    const shown = JSON.stringify(message.address);
    // Any of the nodes may be the one whose address is mistyped.
    for (const { context } of this.listeners)
      context.note(`Messages that match no \`address\` are ignored. The first was ${shown}.`);
  }
}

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

export async function listenForOsc(context: ReceiverContext): Promise<void> {
  const { params } = context;
  const host = await resolveHost(params.host);
  const listener = { context, select: selector(params.address) };
  const { socket, leave } = await SharedSocket.listen(host, params.port, Receiver, ({ listeners }) => {
    listeners.push(listener);
    return () => listeners.splice(listeners.indexOf(listener), 1);
  });
  context.onClose(leave);
  const reach = isLoopback(host)
    ? "from this machine only (set `host` to 0.0.0.0 for others)"
    : "from the network";
  context.note(`listening for OSC on udp://${authorityOf(host, socket.address().port)}, ${reach}`);
}
