import type { Socket } from "node:dgram";
import type { NodeContext } from "../../core/context.ts";
import { FaultError } from "../../core/errors.ts";
import { ANY_ADDRESS, isOwnAddress } from "../interfaces.ts";
import type { Share } from "../sharing.ts";
import { answerPolls } from "./art-poll.ts";
import { ARTNET_PORT } from "./packets.ts";
import { ownSocket, shareSocket } from "./sockets.ts";

export interface ArtnetSettings {
  readonly port: number;
  readonly broadcast: boolean;
  readonly sourcePort?: number;
}

type ArtnetContext = NodeContext<ArtnetSettings>;

/** For each stream that has Art-Net's port by default, the function that makes it give the port up. */
const holders = new Set<() => Promise<void>>();
/** The streams whose receiver is on this machine, and so needs that port. */
let localStreams = 0;

function anyPort({ params }: ArtnetContext, address: string): Promise<Share<Socket>> {
  return ownSocket(address, (socket) => socket.setBroadcast(params.broadcast));
}

async function fixedPort({ node, params }: ArtnetContext, universe: number): Promise<Share<Socket>> {
  const { sourcePort, broadcast } = params;
  const share = await shareSocket(ANY_ADDRESS, sourcePort ?? ARTNET_PORT, sourcePort === undefined);
  const { socket } = share.resource;
  if (broadcast) socket.setBroadcast(true);
  const described = { name: node, universe, receives: false, isActive: () => true };
  const stopAnswering = answerPolls(socket, described, () => true);
  return {
    resource: socket,
    leave(): Promise<void> {
      stopAnswering();
      return share.leave();
    },
  };
}

async function leavingPortFree(spare: Share<Socket>): Promise<Share<Socket>> {
  localStreams++;
  await Promise.all([...holders].map((giveUp) => giveUp()));
  return {
    resource: spare.resource,
    leave(): Promise<void> {
      localStreams--;
      return spare.leave();
    },
  };
}

async function preferringPort(
  context: ArtnetContext,
  universe: number,
  spare: Share<Socket>,
): Promise<Share<Socket>> {
  const explain = (cause: string): void =>
    context.note(`${cause} port ${ARTNET_PORT}, so packets leave from a free one, which some nodes ignore`);
  let fixed = await fixedPort(context, universe).catch((error: unknown) => {
    if (!(error instanceof FaultError)) throw error;
    return void explain("another program has");
  });
  const release = async (): Promise<void> => {
    const held = fixed;
    fixed = undefined;
    holders.delete(giveUp);
    await held?.leave();
  };
  const giveUp = (): Promise<void> => {
    explain("a receiver on this machine needs");
    return release();
  };
  if (fixed) holders.add(giveUp);
  if (fixed && localStreams > 0) await giveUp();
  return {
    get resource(): Socket {
      return (fixed ?? spare).resource;
    },
    leave: () => release().then(spare.leave),
  };
}

/**
 * The socket that a stream leaves by, which may change while it runs. Some nodes ignore packets that do not come
 * from Art-Net's own port, but a receiver on this machine needs that port for itself.
 */
export async function artnetSocketFor(
  context: ArtnetContext,
  universe: number,
  address: string,
): Promise<Share<Socket>> {
  const { port, sourcePort } = context.params;
  if (sourcePort) return fixedPort(context, universe);
  const spare = await anyPort(context, address);
  if (isOwnAddress(address)) return port === ARTNET_PORT ? leavingPortFree(spare) : spare;
  return sourcePort === 0 ? spare : preferringPort(context, universe, spare);
}
