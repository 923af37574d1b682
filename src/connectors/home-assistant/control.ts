import type { LiveSensorContext } from "../../core/context.ts";
import type { Params } from "../../core/params.ts";
import { Entity } from "./entity.ts";
import type { ControlParams } from "./params.ts";
import { readState, type State, stateMistake, stateText } from "./states.ts";

/** Enough to see that a message is too long for a state, without decoding it all. */
const MOST_READ_BYTES = 1_024;

function settingsOf({ type, min, max, step, options }: ControlParams): Params {
  if (type === "number") return { min, max, step };
  return type === "select" ? { options } : {};
}

export async function listenToControl(context: LiveSensorContext<ControlParams>): Promise<void> {
  const { params } = context;
  const entity = new Entity(context);
  const { commandTopic } = entity;
  const stateTopic = entity.stateTopic();
  let state: State | undefined;
  /** Once it is set, retained states are ignored: a broker that restarts may come back with an old one. */
  let hasMetBroker = false;
  let isRestoring = false;
  let isClosed = false;

  function take(value: unknown): void {
    state = readState(value, params);
    context.emit(state);
  }

  function takeInitial(): void {
    if (state === undefined && params.initial !== undefined) take(params.initial);
  }

  function onMessage(topic: string, bytes: Buffer, isRetained: boolean): void {
    const text = bytes.toString("utf8", 0, MOST_READ_BYTES);
    const mistake = stateMistake(text, params);
    if (topic === stateTopic) {
      if (isRetained && !hasMetBroker && !mistake && readState(text, params) !== state) take(text);
      return;
    }
    // A command that the broker kept was given long ago.
    if (isRetained) return;
    if (mistake) return void context.drop("unreadable", `cannot follow a command: ${mistake}`);
    hasMetBroker = true;
    take(text);
    if (params.echo) void entity.publish(stateTopic, stateText(state, params), entity.author);
  }

  /** By the time that the broker has confirmed the announcement, it has sent any state that it kept. */
  async function restore(): Promise<void> {
    const isOnline = await entity.settled();
    if (isClosed) return;
    takeInitial();
    if (!isOnline) return;
    hasMetBroker = true;
    if (state !== undefined) entity.repeat(stateTopic, stateText(state, params));
  }

  function onConnect(): void {
    entity.announce({ ...settingsOf(params), command_topic: commandTopic });
    // The connection is not ready to be waited on until this call has returned.
    if (params.echo) queueMicrotask(restore);
    isRestoring = true;
  }

  const filters = params.echo ? [commandTopic, stateTopic] : [commandTopic];
  const leave = await entity.join({ onConnect, subscriber: { filters, qos: 1, onMessage } }, true);
  context.onClose(() => {
    isClosed = true;
    return leave();
  });
  // With no broker, the workflow need not wait for one.
  if (!isRestoring) takeInitial();
}
