import { createHash } from "node:crypto";
import type { NodeContext } from "../../core/context.ts";
import type { Params } from "../../core/params.ts";
import type { Connection, Member } from "../mqtt/connection.ts";
import type { Author } from "../mqtt/outbox.ts";
import { connectionFor, join } from "../mqtt/pool.ts";
import { Presence, uncountedAuthor, type Will } from "../mqtt/presence.ts";
import { type EntityParams, KEY } from "./params.ts";

const LONGEST_SLUG = 64;

/** Discovery allows only these characters in an id. The hash keeps apart the names that they would merge. */
function slugOf(name: string): string {
  const slug = name.replace(/\W+/g, "_").slice(0, LONGEST_SLUG);
  return slug === name && slug !== ""
    ? slug
    : `${slug}_${createHash("sha256").update(name).digest("hex").slice(0, 8)}`;
}

function availabilityAt(topic: string): Will {
  return { topic, payload: "offline", birth: "online", retain: true };
}

/** One node's entity, or its entity for each key: the topics, and what Home Assistant is told of it. */
export class Entity {
  /** For what is said again after a connection, which is not one of the node's values. */
  readonly author: Author;
  private readonly context: NodeContext<EntityParams>;
  private readonly id: string;
  private readonly device: string;
  private readonly root: string;
  /** Known from `join` on. */
  private link: { readonly connection: Connection; readonly will: Will } | undefined;

  constructor(context: NodeContext<EntityParams>) {
    this.context = context;
    this.author = uncountedAuthor((message) => context.warn(message));
    this.id = context.params.entity ?? context.node;
    this.device = slugOf(context.params.device);
    this.root = `tutti/${this.device}/${slugOf(this.id)}`;
  }

  get commandTopic(): string {
    return `${this.root}/set`;
  }

  stateTopic(key?: string): string {
    return key === undefined ? `${this.root}/state` : `${this.root}/${slugOf(key)}/state`;
  }

  configTopic(key?: string): string {
    const { prefix, type } = this.context.params;
    return `${prefix}/${type}/tutti-${this.device}/${this.objectId(key)}/config`;
  }

  /**
   * Connects, and gives a function that leaves. The device's availability is the connection's will, which covers a
   * crash. The node that owns the entity keeps another, which covers its being stopped while others go on.
   */
  async join(member: Omit<Member, "context">, isOwner: boolean): Promise<() => Promise<void>> {
    const { context, author } = this;
    const wanted = availabilityAt(`tutti/${this.device}/status`);
    const connection = connectionFor(context, member.subscriber?.filters ?? [], wanted);
    this.link = { connection, will: connection.proposeWill(wanted) };
    const presence = isOwner
      ? new Presence(availabilityAt(`${this.root}/status`), connection, author)
      : undefined;
    return join(connection, {
      context,
      subscriber: member.subscriber,
      onConnect() {
        member.onConnect?.();
        presence?.announce();
      },
      async onLeave() {
        presence?.withdraw();
        await connection.outbox.finish(context, author);
      },
    });
  }

  /** Says whether the broker is there, once it has answered all that was asked of it so far. */
  async settled(): Promise<boolean> {
    await this.link?.connection.outbox.flush(this.author);
    return (await this.link?.connection.settled()) === true;
  }

  announce(settings: Params, key?: string): void {
    const { device, name = this.id, unit, deviceClass, discovery } = this.context.params;
    const config = {
      name: name.split(KEY).join(key ?? KEY),
      unit_of_measurement: unit,
      device_class: deviceClass,
      device: { identifiers: [`tutti-${this.device}`], name: device, manufacturer: "Tutti" },
      origin: { name: "Tutti" },
      qos: 1,
      ...discovery,
      ...settings,
      unique_id: `tutti-${this.device}-${this.objectId(key)}`,
      state_topic: this.stateTopic(key),
      availability: [{ topic: this.link?.will.topic }, { topic: `${this.root}/status` }],
      availability_mode: "all",
    };
    void this.publish(this.configTopic(key), JSON.stringify(config), this.author);
  }

  /** All is retained, so that Home Assistant finds it whenever it starts. */
  publish(topic: string, payload: string, author: Author): Promise<void> | undefined {
    return this.link?.connection.outbox.publish({ author, topic, payload, qos: 1, retain: true });
  }

  /** Says a state again, for a broker that has forgotten it, unless it is still on its way. */
  repeat(topic: string, payload: string): void {
    if (!this.link?.connection.outbox.holds(topic)) void this.publish(topic, payload, this.author);
  }

  private objectId(key: string | undefined): string {
    return key === undefined ? slugOf(this.id) : `${slugOf(this.id)}-${slugOf(key)}`;
  }
}
