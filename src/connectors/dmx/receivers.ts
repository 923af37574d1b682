import type { RemoteInfo, Socket } from "node:dgram";
import { lookup } from "node:dns/promises";
import type { LiveSensorContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { ANY_ADDRESS } from "../interfaces.ts";
import { reachOf } from "../listening.ts";
import { answerPolls } from "./art-poll.ts";
import { Desks, MOST_DESKS } from "./desks.ts";
import { readLevel } from "./level.ts";
import { type Frame, readArtnet, readSacn, sacnGroup } from "./packets.ts";
import type { ChannelParams } from "./params.ts";
import { namedChannelsOf } from "./patch.ts";
import { shareSocket } from "./sockets.ts";

const SACN_LOST_AFTER_MS = 2_500;
/** Art-Net lets a sender rest for 4 s between repeats, and has no packet that ends a stream. */
const ARTNET_LOST_AFTER_MS = 10_000;
const REVIEW_MS = 250;

interface ReceiverParams extends ChannelParams {
  readonly host: string;
  readonly port: number;
  readonly universe: number;
  readonly senders: readonly string[] | undefined;
}

type ReceiverContext = LiveSensorContext<ReceiverParams>;

function admitter({ senders }: ReceiverParams): (address: string) => boolean {
  return (address) => senders?.includes(address) ?? true;
}

/** Emits a universe's levels in the form that the parameters ask for, when those that it emits have changed. */
function levelEmitter(context: ReceiverContext): (bytes: Buffer) => void {
  const { channel, channels, full } = context.params;
  const named = [...namedChannelsOf(context.params).values()];
  const watched = named.flatMap(({ places }) => places);
  let last: Buffer | undefined;
  return (universe) => {
    const bytes = universe.subarray(channel - 1);
    const before = last;
    if (
      before &&
      (channels ? watched.every((place) => before[place] === bytes[place]) : before.equals(bytes))
    )
      return;
    last = bytes;
    if (!channels) {
      context.emit(Array.from(bytes, (byte) => (byte * full) / 255));
      return;
    }
    const levels = named.map(({ name, places, full }) => [
      name,
      Number((readLevel(bytes, places) * full).toPrecision(12)),
    ]);
    context.emit(Object.fromEntries(levels));
    for (const [index, { name, places }] of named.entries()) {
      const isChanged = places.some((place) => before?.[place] !== bytes[place]);
      if (isChanged) context.emit(levels[index]?.[1], undefined, name);
    }
  };
}

function receive(
  context: ReceiverContext,
  socket: Socket,
  read: (packet: Buffer) => Frame | undefined,
  desks: Desks,
): void {
  const { universe } = context.params;
  const admits = admitter(context.params);
  const emitLevels = levelEmitter(context);
  const openedAtMs = performance.now();
  /** Unknown until a sender is heard, or would have been. */
  let isOnline: boolean | undefined;
  const update = (): void => {
    if (isOnline !== desks.count > 0) {
      if (isOnline) context.warn(`nothing sends universe ${universe} any more: its last levels stand`);
      isOnline = desks.count > 0;
      context.setStatus(isOnline ? undefined : "offline");
      context.emit(isOnline, undefined, "online");
    }
    if (isOnline) emitLevels(desks.merged());
  };
  const onMessage = (packet: Buffer, { address }: RemoteInfo): void => {
    let frame: Frame | undefined;
    try {
      frame = read(packet);
    } catch (error) {
      context.drop("unreadable", `a packet from ${address} cannot be read: ${messageOf(error)}`);
    }
    if (frame?.universe !== universe) return;
    if (!admits(address)) {
      context.drop("refused", `${address} is not among \`senders\``);
      return;
    }
    const refusal = desks.hear(frame.source ?? address, frame, performance.now());
    if (refusal === undefined) update();
    else
      context.drop(
        refusal,
        refusal === "out-of-order" ? undefined : `over ${MOST_DESKS} sources send universe ${universe}`,
      );
  };
  const onError = (error: Error): void => context.warn(error.message);
  // Packets that waited while the thread was busy are read first, so that a stall here is not taken for silence.
  const review = setInterval(() => {
    const nowMs = performance.now();
    setImmediate(() => {
      const { count } = desks;
      desks.forgetSilent(nowMs);
      if (desks.count < count || (isOnline === undefined && nowMs - openedAtMs > desks.lostAfterMs)) update();
    });
  }, REVIEW_MS);
  socket.on("message", onMessage).on("error", onError);
  context.setStatus("offline");
  context.onClose(() => {
    clearInterval(review);
    socket.off("message", onMessage).off("error", onError);
  });
}

async function listenOn(context: ReceiverContext, host: string, isMulticast = false): Promise<Socket> {
  const { port, universe } = context.params;
  const { address } = await lookup(host, 4).catch((error: unknown) => {
    throw new FaultError("host-not-found", `The host "${host}" was not found (${messageOf(error)}).`);
  });
  const { resource, leave } = await shareSocket(address, port);
  context.onClose(leave);
  if (resource.isContested && !isMulticast) {
    context.warn(
      `another program listens on port ${port} too, and a unicast packet reaches only one of the two`,
    );
  }
  context.note(
    `listening for universe ${universe} on ${address}:${resource.socket.address().port} (${reachOf(address)})`,
  );
  return resource.socket;
}

export async function listenToSacn(
  context: LiveSensorContext<ReceiverParams & { interface?: string }>,
): Promise<void> {
  const { host, universe, interface: multicastInterface } = context.params;
  const group = sacnGroup(universe);
  // A socket for each group takes no unicast from other programs, and stays within Linux's 20 groups a socket.
  const groupHost = process.platform === "win32" ? ANY_ADDRESS : group;
  const socket = await (host === "multicast" ? listenOn(context, groupHost, true) : listenOn(context, host));
  try {
    if (host === "multicast" || host === ANY_ADDRESS) socket.addMembership(group, multicastInterface);
  } catch (error) {
    // Another node has joined the group on this socket already.
    if ((error as NodeJS.ErrnoException).code !== "EADDRINUSE") {
      const hint = "Set `interface` to this machine's address on the lighting network";
      const message = `cannot join ${group}: ${messageOf(error)}. ${hint}.`;
      if (host === "multicast") throw new FaultError("cannot-listen", message);
      context.note(`it hears only unicast, since it ${message}`);
    }
  }
  receive(context, socket, readSacn, new Desks(SACN_LOST_AFTER_MS));
}

export async function listenToArtnet(context: ReceiverContext): Promise<void> {
  const { node: name, params } = context;
  const socket = await listenOn(context, params.host);
  const desks = new Desks(ARTNET_LOST_AFTER_MS);
  receive(context, socket, readArtnet, desks);
  const port = { name, universe: params.universe, receives: true, isActive: () => desks.count > 0 };
  context.onClose(answerPolls(socket, port, admitter(params)));
}
