import type { Params } from "../../core/params.ts";
import { encodePayload } from "../payload.ts";
import type { Author, Outbox } from "./outbox.ts";
import type { Subscriber, Subscriptions } from "./subscriptions.ts";

/** What a topic says when its client is gone, and with `birth`, while it is there. */
export interface Will {
  readonly topic: string;
  readonly payload: string | Buffer;
  readonly retain: boolean;
  readonly birth: string | Buffer | undefined;
}

export function willOf({ topic, payload = "offline", retain = true, birth }: Params): Will {
  return {
    topic: String(topic),
    payload: encodePayload(payload),
    retain: retain === true,
    birth: birth === undefined ? undefined : encodePayload(birth),
  };
}

/** For messages that are no node's values, and so are not counted. Only a refusal is worth telling. */
export function uncountedAuthor(warn: (message: string) => void): Author {
  return { drop: (reason, message) => (reason === "refused" && message ? warn(message) : undefined) };
}

interface Carrier {
  readonly outbox: Outbox;
  readonly subscriptions: Subscriptions;
}

/**
 * Keeps a will's topic at its `birth`. A broker publishes the will of a machine that lost power some seconds
 * later, when its successor may be running. So the topic is watched, and put right.
 */
export class Presence {
  private readonly will: Will;
  private readonly carrier: Carrier;
  private readonly author: Author;
  private readonly watcher: Subscriber;

  constructor(will: Will, carrier: Carrier, author: Author) {
    this.will = will;
    this.carrier = carrier;
    this.author = author;
    const gone = Buffer.from(will.payload);
    this.watcher = {
      filters: [will.topic],
      qos: 0,
      onMessage: (_topic, payload, isRetained) =>
        !isRetained && gone.equals(payload) ? this.announce() : undefined,
    };
    carrier.subscriptions.add(this.watcher);
  }

  announce(): void {
    if (this.will.birth !== undefined) this.publish(this.will.birth);
  }

  /** A broker publishes no will for a client that says goodbye. */
  withdraw(): void {
    this.carrier.subscriptions.remove(this.watcher);
    this.publish(this.will.payload);
  }

  private publish(payload: string | Buffer): void {
    const { topic, retain } = this.will;
    void this.carrier.outbox.publish({ author: this.author, topic, payload, qos: 1, retain });
  }
}
