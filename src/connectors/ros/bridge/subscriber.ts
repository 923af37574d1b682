import type { WebSocket } from "ws";
import type { LiveSensorContext } from "../../../core/context.ts";
import { messageOf } from "../../../core/errors.ts";
import { formatDuration, MILLISECOND, type Micros, SECOND } from "../../../core/time.ts";
import { connect } from "../../websocket/client.ts";
import { pictureOf } from "../images.ts";
import { plainValue, stampOf } from "../values.ts";
import { IncomingReader } from "./incoming.ts";

/** Rosbridge refuses a topic that nothing publishes yet, and does not say so. Asking again does no harm. */
const ASK_AGAIN_MS = 1_000;
const ASKS_BEFORE_NOTE = 3;
/** Stamps further off than this cannot be fused with those of this machine's sensors. */
const OTHER_CLOCK: Micros = SECOND;

type SubscriberContext = LiveSensorContext<{
  readonly url: string;
  readonly topic: string;
  readonly type: string | undefined;
  readonly time: "stamp" | "arrival";
  readonly throttle: Micros | undefined;
  readonly format: "json" | "cbor";
  readonly frames: boolean;
  readonly maxBytes: number;
}>;

class Subscriber {
  private readonly context: SubscriberContext;
  /** Settles once the pictures that are being decoded have left, so that messages keep their order. */
  private decoding: Promise<void> | undefined;
  private hasComparedClocks = false;

  constructor(context: SubscriberContext) {
    this.context = context;
  }

  attach(socket: WebSocket): void {
    const { context } = this;
    const stopAsking = this.keepAsking(socket);
    const reader = new IncomingReader(context.params.maxBytes, (problem) => this.drop(problem));
    socket.on("close", stopAsking).on("message", (bytes: Buffer, isBinary: boolean) => {
      try {
        const incoming = reader.read(bytes, isBinary);
        if (incoming?.op === "status") context.warn(`rosbridge says: ${incoming.text}`);
        const { topic } = context.params;
        if (incoming?.op !== "publish" || (incoming.topic !== topic && incoming.topic !== `/${topic}`))
          return;
        stopAsking();
        this.take(incoming.message, socket);
      } catch (error) {
        this.drop(error);
      }
    });
  }

  private keepAsking(socket: WebSocket): () => void {
    const { context } = this;
    const { topic, type, throttle, format } = context.params;
    const request = JSON.stringify({
      op: "subscribe",
      id: context.node,
      topic,
      type,
      throttle_rate: throttle && Math.ceil(throttle / MILLISECOND),
      compression: format === "cbor" ? "cbor" : undefined,
    });
    socket.send(request);
    let asks = 0;
    const timer = setInterval(() => {
      socket.send(request);
      if (++asks !== ASKS_BEFORE_NOTE) return;
      context.setStatus("waiting");
      const suspects = type === undefined ? "name" : "name and type";
      context.note(
        `Nothing has come on ${topic} yet. If it should have, check its ${suspects}, and rosbridge's log.`,
      );
    }, ASK_AGAIN_MS);
    return () => {
      clearInterval(timer);
      if (asks >= ASKS_BEFORE_NOTE && socket.readyState === socket.OPEN) context.setStatus();
      asks = 0;
    };
  }

  private take(message: Record<string, unknown>, socket: WebSocket): void {
    const time = this.timeOf(message);
    const picture = this.context.params.frames ? pictureOf(message) : undefined;
    const value = picture ?? plainValue(message);
    if (!this.decoding && !(value instanceof Promise)) {
      this.emit(value, time, socket);
      return;
    }
    const outcome = Promise.allSettled([value, this.decoding]).then(([result]) => {
      if (this.decoding === outcome) this.decoding = undefined;
      if (result.status === "fulfilled") this.emit(result.value, time, socket);
      else this.drop(result.reason);
    });
    this.decoding = outcome;
  }

  private timeOf(message: unknown): Micros | undefined {
    const { params, clock } = this.context;
    // A stamp of 0 was never set.
    const stamp = (params.time === "stamp" && stampOf(message)) || undefined;
    if (stamp === undefined || this.hasComparedClocks) return stamp;
    this.hasComparedClocks = true;
    const lag = clock.now() - stamp;
    if (Math.abs(lag) > OTHER_CLOCK) {
      this.context.note(
        `${params.topic}'s first stamp is ${formatDuration(Math.abs(lag))} ${lag > 0 ? "behind" : "ahead of"} this machine's clock. ` +
          "To fuse it with a sensor on another clock, or a topic with no header, set time: arrival.",
      );
    }
    return stamp;
  }

  private emit(value: unknown, time: Micros | undefined, socket: WebSocket): void {
    if (this.context.emit(value, time) || socket.isPaused) return;
    socket.pause();
    void this.context.ready().then(() => socket.resume());
  }

  private drop(cause: unknown): void {
    this.context.drop(
      "unreadable",
      `A message on ${this.context.params.topic} cannot be read: ${messageOf(cause)}.`,
    );
  }
}

export async function subscribe(context: SubscriberContext): Promise<void> {
  const subscriber = new Subscriber(context);
  const { url, maxBytes } = context.params;
  context.onClose(await connect({ context, maxBytes, onOpen: (socket) => subscriber.attach(socket) }, url));
}
