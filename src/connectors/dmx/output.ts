import { lookup } from "node:dns/promises";
import type { NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { formatDuration, type Micros } from "../../core/time.ts";
import { timerMs } from "../timer-span.ts";
import { bindSocketFor } from "../udp.ts";
import { type Look, lookOf, type Patch } from "./look.ts";
import { artnetWire, sacnGroup, sacnWire, type Wire } from "./packets.ts";
import { Universe } from "./universe.ts";

interface OutputParams extends Patch {
  readonly host: string;
  readonly port: number;
  readonly universe: number;
  readonly failsafe: unknown;
  readonly failsafeAfter: Micros | undefined;
}

type OutputContext = NodeContext<OutputParams>;

interface Route {
  /** Tells this stream from others to the same address. */
  readonly stream: string;
  readonly host: string;
  readonly wire: Wire;
  readonly broadcast?: boolean;
  readonly multicastInterface?: string;
}

export interface Output {
  show(value: unknown): void;
  close(): Promise<void>;
}

/** Nodes that light different fixtures of one universe share its stream: two streams would flicker. */
const universes = new Map<string, { universe: Promise<Universe>; users: Set<OutputContext> }>();

async function openUniverse(
  route: Route,
  address: string,
  port: number,
  users: Set<OutputContext>,
): Promise<Universe> {
  const socket = await bindSocketFor(address);
  try {
    if (route.broadcast) socket.setBroadcast(true);
    if (route.multicastInterface) socket.setMulticastInterface(route.multicastInterface);
  } catch (error) {
    socket.close();
    throw error;
  }
  const report = (error: Error | null): void => {
    for (const user of users) {
      user.setStatus(error ? "offline" : undefined);
      if (error) user.warn(`cannot send to ${address}:${port}: ${error.message}`);
    }
  };
  return new Universe(socket.on("error", report), { address, port }, route.wire, report);
}

async function joinUniverse(context: OutputContext, route: Route): Promise<[Universe, () => Promise<void>]> {
  const { port, universe: number } = context.params;
  const { address } = await lookup(route.host, 4);
  const name = [route.stream, number, address, port].join(" ");
  const users = universes.get(name)?.users ?? new Set();
  const opening = universes.get(name)?.universe ?? openUniverse(route, address, port, users);
  universes.set(name, { universe: opening, users: users.add(context) });
  const universe = await opening.catch((error: unknown) => {
    universes.delete(name);
    throw error;
  });
  context.note(`sending universe ${number} to ${address}:${port}`);
  const leave = async (): Promise<void> => {
    users.delete(context);
    if (users.size > 0) return;
    universes.delete(name);
    await universe.close();
  };
  return [universe, leave];
}

async function openOutput(context: OutputContext, route: Route): Promise<Output> {
  const { params } = context;
  const [universe, leave] = await joinUniverse(context, route).catch((error: unknown) => {
    throw new FaultError("output-failed", `cannot send to ${route.host}: ${messageOf(error)}`, {
      cause: error,
    });
  });
  if (params.failsafe === undefined)
    return { show: (value) => universe.set(lookOf(value, params)), close: leave };

  // It grows to take down every other channel that this node has set.
  const failsafe: Look = lookOf(params.failsafe, params);
  const { failsafeAfter } = params;
  let watchdog: NodeJS.Timeout | undefined;
  const watch = (silence: Micros): NodeJS.Timeout =>
    setTimeout(() => {
      context.warn(`no value for ${formatDuration(silence)}: showing the failsafe look`);
      universe.set(failsafe);
    }, timerMs(silence));
  universe.set(failsafe);
  return {
    show(value): void {
      const look = lookOf(value, params);
      if (look.size === 0) return;
      for (const channel of look.keys()) if (!failsafe.has(channel)) failsafe.set(channel, 0);
      universe.set(look);
      if (failsafeAfter !== undefined) watchdog = watchdog?.refresh() ?? watch(failsafeAfter);
    },
    close(): Promise<void> {
      clearTimeout(watchdog);
      universe.set(failsafe);
      return leave();
    },
  };
}

export function openSacn(
  context: NodeContext<OutputParams & { readonly priority: number; readonly interface: string | undefined }>,
): Promise<Output> {
  const { host, universe, priority, interface: multicastInterface } = context.params;
  return openOutput(context, {
    stream: `sacn ${priority} ${multicastInterface}`,
    host: host === "multicast" ? sacnGroup(universe) : host,
    wire: sacnWire(universe, priority),
    multicastInterface,
  });
}

export function openArtnet(
  context: NodeContext<OutputParams & { readonly broadcast: boolean }>,
): Promise<Output> {
  const { host, universe, broadcast } = context.params;
  return openOutput(context, { stream: `artnet ${broadcast}`, host, wire: artnetWire(universe), broadcast });
}
