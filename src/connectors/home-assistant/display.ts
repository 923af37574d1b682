import type { NodeContext } from "../../core/context.ts";
import { pathReader } from "../../core/value-path.ts";
import type { Subscriber } from "../mqtt/subscriptions.ts";
import { Entity } from "./entity.ts";
import { type DisplayParams, KEY } from "./params.ts";
import { isControl, stateText } from "./states.ts";

/** Home Assistant keeps every entity until someone deletes it, so stray keys must not make them without end. */
const MOST_KEYS = 1_000;
const CONTROL_DUE_MS = 5_000;

export interface Display {
  /** Gives a promise only while the broker is behind. */
  show(value: unknown, key: string | undefined): Promise<void> | undefined;
  close(): Promise<void>;
}

export async function openDisplay(context: NodeContext<DisplayParams>): Promise<Display> {
  const { params } = context;
  const entity = new Entity(context);
  const isOwner = !isControl(params.type);
  const isKeyed = params.name?.includes(KEY) === true;
  const pick = params.value === undefined ? (value: unknown) => value : pathReader(params.value);
  /** Each entity's topic and last state, by key. */
  const shown = new Map<string | undefined, { readonly topic: string; text?: string }>();
  if (!isKeyed) shown.set(undefined, { topic: entity.stateTopic() });
  let controlDue: NodeJS.Timeout | undefined;

  /** A misspelt `entity` would otherwise show nothing, and say nothing. */
  const controlWatcher: Subscriber = {
    filters: [entity.configTopic()],
    qos: 0,
    onMessage: () => clearTimeout(controlDue),
  };
  const missingControl = `no home-assistant-in has made the ${params.type} "${params.entity}" of the device "${params.device}", so nothing shows these values`;

  function onConnect(): void {
    if (!isOwner) controlDue ??= setTimeout(() => context.warn(missingControl), CONTROL_DUE_MS);
    for (const [key, { topic, text }] of shown) {
      if (isOwner) entity.announce({}, key);
      if (text !== undefined) entity.repeat(topic, text);
    }
  }

  function add(key: string | undefined): { topic: string; text?: string } {
    if (key === undefined) throw new Error(`the name has ${KEY}, and this object has no key`);
    if (shown.size >= MOST_KEYS)
      throw new Error(`this node has made ${MOST_KEYS} entities, which is the limit`);
    const made = { topic: entity.stateTopic(key) };
    shown.set(key, made);
    entity.announce({}, key);
    return made;
  }

  const leave = await entity.join({ onConnect, subscriber: isOwner ? undefined : controlWatcher }, isOwner);
  return {
    show(value, key): Promise<void> | undefined {
      const picked = pick(value);
      if (picked === undefined) throw new Error(`this value has no "${params.value}" to show`);
      const text = stateText(picked, params);
      const target = shown.get(isKeyed ? key : undefined) ?? add(key);
      target.text = text;
      return entity.publish(target.topic, text, context);
    },
    close(): Promise<void> {
      clearTimeout(controlDue);
      return leave();
    },
  };
}
