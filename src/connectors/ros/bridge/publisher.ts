import type { WebSocket } from "ws";
import type { NodeContext } from "../../../core/context.ts";
import type { Micros } from "../../../core/time.ts";
import { type Jpeg, loadJpeg } from "../../containers/jpeg.ts";
import { whenMayAct } from "../../lease.ts";
import { connect } from "../../websocket/client.ts";
import { MOST_IGNORED_BYTES } from "../../websocket/end.ts";
import { Sender } from "../../websocket/sender.ts";
import { shortTypeName } from "../values.ts";
import { IncomingReader } from "./incoming.ts";
import { misfitOf } from "./misfit.ts";
import { COMPRESSED_IMAGE, messageFor, rosbridgeForm } from "./outgoing.ts";

/** How many messages wait on the robot for a slow subscriber. */
const QUEUE_SIZE = 100;

type PublisherContext = NodeContext<{
  readonly url: string;
  readonly topic: string;
  readonly type: string;
  readonly latch: boolean;
  readonly last: unknown;
}>;

export class Publisher {
  private readonly context: PublisherContext;
  private readonly jpeg: Jpeg | undefined;
  private sender: Sender | undefined;
  /** A latched message goes with the connection that sent it, so it is sent again on the next. */
  private latched: string | undefined;

  private constructor(context: PublisherContext, jpeg: Jpeg | undefined) {
    this.context = context;
    this.jpeg = jpeg;
  }

  static async open(context: PublisherContext): Promise<Publisher> {
    const { url, type, last } = context.params;
    const publisher = new Publisher(
      context,
      shortTypeName(type) === COMPRESSED_IMAGE ? await loadJpeg() : undefined,
    );
    // A mistake in the message that stops a robot must show before the robot moves.
    if (last !== undefined) publisher.textOf(last, 0);
    publisher.sender = await Sender.open(context, (add) => {
      const onOpen = (socket: WebSocket): void => {
        publisher.advertise(socket);
        add(socket);
      };
      return connect({ context, onOpen }, url);
    });
    return publisher;
  }

  /** Gives a promise where recorded input must wait for the robot. */
  publish(value: unknown, time: Micros): Promise<unknown> | undefined {
    const text = this.textOf(value, time);
    if (this.context.params.latch) this.latched = text;
    return this.sender?.send(text);
  }

  async close(): Promise<void> {
    const { params, clock } = this.context;
    if (params.last !== undefined) void this.publish(params.last, clock.now());
    await this.sender?.close();
  }

  private textOf(value: unknown, time: Micros): string {
    const { topic, type } = this.context.params;
    const msg = messageFor(value, time, type, this.jpeg);
    const misfit = misfitOf(msg, type);
    if (misfit) this.context.warn(`The robot will discard a message that is no ${type}: ${misfit}`);
    return JSON.stringify({ op: "publish", topic, msg }, rosbridgeForm(type));
  }

  private sendLatched(socket: WebSocket): void {
    const send = (): void => {
      if (this.latched && socket.readyState === socket.OPEN) socket.send(this.latched);
    };
    if (this.latched) socket.once("close", whenMayAct(this.context, send));
  }

  private advertise(socket: WebSocket): void {
    const { context } = this;
    const { topic, type, latch } = context.params;
    socket.send(
      JSON.stringify({ op: "advertise", id: context.node, topic, type, latch, queue_size: QUEUE_SIZE }),
    );
    this.sendLatched(socket);
    const warnOfStranger = (): void => context.warn("The server answers, but not as rosbridge does.");
    const reader = new IncomingReader(MOST_IGNORED_BYTES, warnOfStranger);
    socket.on("message", (bytes: Buffer, isBinary: boolean) => {
      try {
        const incoming = reader.read(bytes, isBinary);
        if (incoming?.op === "status") context.warn(`rosbridge says: ${incoming.text}`);
      } catch {
        warnOfStranger();
      }
    });
  }
}
