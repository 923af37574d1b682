import type { LiveSensorContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import type { Micros } from "../../core/time.ts";
import { authorityOf, isLoopback } from "../hosts.ts";
import { bindSocket, closeSocket, resolveHost } from "../udp.ts";
import { addressOf, isGroup } from "./groups.ts";
import { numbersFor } from "./numbering.ts";
import { BadPacket, type Reader } from "./protocol.ts";

const REVIEW_MS = 50;

interface ReceiverParams {
  readonly host: string;
  readonly port: number;
  readonly timeout: Micros;
  readonly interface?: string | undefined;
}

export async function receiveTracks(
  context: LiveSensorContext<ReceiverParams>,
  protocol: string,
  reader: Reader,
): Promise<void> {
  const { params, clock } = context;
  const host = await resolveHost(addressOf(params.host));
  // Windows cannot bind to a group's address.
  const own = isGroup(host) && process.platform === "win32" ? "0.0.0.0" : host;
  const socket = await bindSocket(own, params.port, { reuseAddr: isGroup(host) });
  let numbers = new Map<string, number>();
  let heardAt: Micros | undefined;

  function emit(): void {
    const tracks = new Map([...reader.tracks()].map(([sender, track]) => [`${track.id} ${sender}`, track]));
    // Two senders may use the same id.
    const wishes = new Map([...tracks].map(([identity, { id }]) => [identity, id]));
    numbers = numbersFor(wishes, numbers, Number.MAX_SAFE_INTEGER);
    context.emit({
      tracks: [...tracks].map(([identity, track]) => ({ ...track, id: numbers.get(identity) })),
    });
  }

  const review = setInterval(() => {
    if (reader.expire(clock.now(), params.timeout)) emit();
    if (heardAt === undefined || clock.now() - heardAt <= params.timeout) return;
    heardAt = undefined;
    context.setStatus("offline");
  }, REVIEW_MS);
  context.onClose(() => {
    clearInterval(review);
    return closeSocket(socket);
  });
  socket.on("error", (error) => context.warn(messageOf(error)));
  socket.on("message", (packet, { address }) => {
    try {
      if (!reader.hear(packet, address, clock.now())) return;
    } catch (error) {
      if (error instanceof BadPacket)
        context.drop("unreadable", `A packet from ${address} was dropped: ${error.message}.`);
      else context.fail(error);
      return;
    }
    if (heardAt === undefined) context.setStatus();
    heardAt = clock.now();
    emit();
  });
  try {
    if (isGroup(host)) socket.addMembership(host, params.interface);
  } catch (error) {
    const hint = "Set `interface` to this machine's address on the tracking network";
    throw new FaultError(
      "cannot-listen",
      `The group ${host} cannot be joined (${messageOf(error)}). ${hint}.`,
    );
  }
  context.setStatus("offline");
  const reach = isLoopback(host) ? "from this machine only (set `host` for others)" : "from the network";
  context.note(`listening for ${protocol} on udp://${authorityOf(host, socket.address().port)}, ${reach}`);
}
