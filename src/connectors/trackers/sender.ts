import type { Socket } from "node:dgram";
import type { Context, NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { mayHoldPositions } from "../../operators/floor/positions.ts";
import { pointsIn } from "../../operators/media/positions/points.ts";
import { authorityOf } from "../hosts.ts";
import { bindSocketFor, closeSocket, resolveHost } from "../udp.ts";
import { addressOf, isGroup } from "./groups.ts";
import { numbersFor } from "./numbering.ts";
import { MOST_TRACKS, type Track, type Writer } from "./protocol.ts";

export interface SenderParams {
  readonly host: string;
  readonly port: number;
  readonly renumber: boolean;
  readonly interface?: string | undefined;
}

/** The number that each id was last sent under, so that a desk's patch survives a failover. */
export interface SenderState {
  numbers: [identity: string, number: number][];
}

/** Sends the latest positions of all keys as one list, and repeats it for receivers that start late. */
export class TrackSender {
  private readonly context: NodeContext<SenderParams>;
  private readonly writer: Writer;
  private readonly socket: Socket;
  private readonly host: string;
  private readonly startedAt: Micros;
  private readonly byKey = new Map<string | undefined, readonly Track[]>();
  private repeat: NodeJS.Timeout | undefined;

  private constructor(context: NodeContext<SenderParams>, writer: Writer, socket: Socket, host: string) {
    this.context = context;
    this.writer = writer;
    this.socket = socket;
    this.host = host;
    this.startedAt = context.clock.now();
  }

  static async open(context: NodeContext<SenderParams>, writer: Writer): Promise<TrackSender> {
    const host = await resolveHost(addressOf(context.params.host));
    const socket = await bindSocketFor(host);
    socket.on("error", (error) => context.warn(messageOf(error)));
    const { interface: own } = context.params;
    try {
      if (own !== undefined && isGroup(host)) socket.setMulticastInterface(own);
    } catch (error) {
      await closeSocket(socket);
      throw new FaultError(
        "cannot-listen",
        `\`interface\` ${own} is no address of this machine (${messageOf(error)}).`,
      );
    }
    return new TrackSender(context, writer, socket, host);
  }

  async take(value: unknown, context: Context<SenderParams, SenderState, unknown>): Promise<void> {
    if (!mayHoldPositions(value, context)) return;
    const { key, state, params } = context;
    const others = [...this.byKey].flatMap(([other, tracks]) => (other === key ? [] : tracks));
    const positions = pointsIn(value);
    if (others.length + positions.length > MOST_TRACKS)
      return context.drop("too-many", `At most ${MOST_TRACKS} positions can be sent at once.`);
    const identified = new Map<string, (typeof positions)[number]>();
    for (const [index, position] of positions.entries()) {
      const byId = `id ${position.id}`;
      identified.set(position.id === undefined || identified.has(byId) ? `place ${index}` : byId, position);
    }
    const wishes = new Map(
      [...identified].map(([identity, { id }]) => [identity, params.renumber ? null : id]),
    );
    const reserved = others.map(({ id }) => id);
    const numbers = numbersFor(wishes, new Map(state.numbers), this.writer.highestId, reserved);
    state.numbers = [...numbers];
    const tracks = [...identified].map(([identity, position]) => ({
      ...position,
      id: numbers.get(identity) as number,
    }));
    if (tracks.length > 0) this.byKey.set(key, tracks);
    else this.byKey.delete(key);
    this.repeat ??= setInterval(() => {
      if (this.context.mayAct()) void this.send(true);
    }, this.writer.repeatMs).unref();
    this.repeat.refresh();
    await this.send(false);
  }

  /** At the end, receivers are told that everyone has left. After a failure, another peer may carry on. */
  async close(ended: boolean): Promise<void> {
    clearInterval(this.repeat);
    this.byKey.clear();
    if (ended && this.repeat) await this.send(false);
    await closeSocket(this.socket);
  }

  private async send(isRepeat: boolean): Promise<void> {
    const { context, host, socket } = this;
    const { port } = context.params;
    const packets = this.writer.packets(
      [...this.byKey.values()].flat(),
      context.clock.now() - this.startedAt,
      isRepeat,
    );
    const errors = await Promise.all(
      packets.map(
        (packet) => new Promise<Error | null>((resolve) => socket.send(packet, port, host, resolve)),
      ),
    );
    const error = errors.find(Boolean);
    if (!error) return;
    const message = `The positions were not sent to ${authorityOf(host, port)}: ${error.message}`;
    if (isRepeat) context.warn(message);
    else context.drop("unsent", message);
  }
}
