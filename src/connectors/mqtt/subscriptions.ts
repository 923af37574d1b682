import type { MqttClient } from "mqtt";
import { assert } from "../../core/errors.ts";
import type { Qos } from "./params.ts";
import { disjointCover, hasWildcard, nestOrPart, overlaps, wants } from "./topics.ts";

const RETRY_MS = 3_000;
const MOST_HEARD_TOPICS = 100_000;

export interface Subscriber {
  readonly filters: readonly string[];
  readonly qos: Qos;
  onMessage(topic: string, payload: Buffer, isRetained: boolean): void;
}

interface Subscription {
  readonly qos: Qos;
  /** Why the broker refused it, if it did. */
  refusal?: string;
}

/** What all the nodes of one connection listen to. The broker is asked for each topic once, however many want it. */
export class Subscriptions {
  private client: MqttClient | undefined;
  /** With each, the topics that it has heard. A broker sends their retained values again for each newcomer. */
  private readonly subscribers = new Map<Subscriber, Set<string>>();
  private readonly active = new Map<string, Subscription>();
  private readonly unanswered = new Set<Promise<void>>();
  private retryTimer: NodeJS.Timeout | undefined;
  private readonly onAnswer: () => void;

  constructor(onAnswer: () => void) {
    this.onAnswer = onAnswer;
  }

  /** Whether these can be added without asking the broker for more than any one node wants. */
  fits(filters: readonly string[]): boolean {
    const cover = this.cover();
    return disjointCover(filters).every((filter) => cover.every((other) => nestOrPart(filter, other)));
  }

  add(subscriber: Subscriber): void {
    this.subscribers.set(subscriber, new Set());
    this.update(subscriber);
  }

  remove(subscriber: Subscriber): void {
    if (this.subscribers.delete(subscriber)) this.update();
  }

  attach(client: MqttClient): void {
    this.client = client;
    for (const heard of this.subscribers.values()) heard.clear();
    client.on("message", (topic, payload, { retain }) => this.deliver(topic, payload, retain));
    this.update();
  }

  detach(): void {
    this.client = undefined;
    this.active.clear();
    clearTimeout(this.retryTimer);
  }

  /** Settles once the broker has answered every request, or is gone. */
  async answered(): Promise<void> {
    while (this.unanswered.size > 0) await Promise.all(this.unanswered);
  }

  refusalOf({ filters }: Subscriber): string | undefined {
    for (const [filter, { refusal }] of this.active) {
      if (refusal && filters.some((own) => overlaps(own, filter)))
        return `cannot subscribe to ${filter}: ${refusal}`;
    }
    return undefined;
  }

  private cover(): string[] {
    return disjointCover([...this.subscribers.keys()].flatMap(({ filters }) => filters));
  }

  private deliver(topic: string, payload: Buffer, isRetained: boolean): void {
    for (const [subscriber, heard] of this.subscribers) {
      if (!subscriber.filters.some((filter) => wants(filter, topic))) continue;
      if (isRetained && heard.has(topic)) continue;
      if (heard.size < MOST_HEARD_TOPICS) heard.add(topic);
      subscriber.onMessage(topic, payload, isRetained);
    }
  }

  /** A newcomer's filters are asked for even where they are active, so that it gets what is retained. */
  private update(newcomer?: Subscriber): void {
    const { client, active } = this;
    if (!client) return;
    const wanted = new Map(this.cover().map((filter) => [filter, { qos: 0 as Qos, isNew: false }]));
    const wide = [...wanted.keys()].filter(hasWildcard);
    for (const subscriber of this.subscribers.keys()) {
      for (const own of subscriber.filters) {
        const wish = wanted.get(wide.find((filter) => overlaps(own, filter)) ?? own);
        assert(wish, "the cover holds every filter");
        wish.qos = Math.max(wish.qos, subscriber.qos) as Qos;
        wish.isNew ||= subscriber === newcomer;
      }
    }
    for (const [filter, { qos, isNew }] of wanted) {
      if (isNew || active.get(filter)?.qos !== qos) this.request(client, filter, qos);
    }
    for (const filter of active.keys()) {
      if (!wanted.has(filter) && active.delete(filter)) client.unsubscribe(filter, () => {});
    }
  }

  private request(client: MqttClient, filter: string, qos: Qos): void {
    const subscription: Subscription = { qos };
    this.active.set(filter, subscription);
    const answer = new Promise<void>((resolve) => {
      const finish = (): void => {
        client.off("close", finish);
        this.unanswered.delete(answer);
        resolve();
      };
      client.setMaxListeners(0).on("close", finish);
      client.subscribe(filter, { qos }, (error) => {
        queueMicrotask(finish);
        if (this.client !== client || !client.connected) return;
        if (error) this.retryLater(subscription, error.message);
        this.onAnswer();
      });
    });
    this.unanswered.add(answer);
  }

  private retryLater(subscription: Subscription, refusal: string): void {
    subscription.refusal = refusal;
    clearTimeout(this.retryTimer);
    this.retryTimer = setTimeout(() => {
      for (const [filter, each] of this.active) if (each.refusal) this.active.delete(filter);
      this.update();
    }, RETRY_MS);
  }
}
