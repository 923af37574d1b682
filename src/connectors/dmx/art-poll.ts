import type { RemoteInfo, Socket } from "node:dgram";
import { ANY_ADDRESS, bytesOfAddress, interfaceTowards, isOwnAddress } from "../interfaces.ts";
import { ARTNET_PORT, ARTNET_START, artnetOpcodeOf } from "./packets.ts";

const OP_POLL = 0x2000;
const OP_POLL_REPLY = 0x2100;
const POLL_BYTES = 14;
const REPLY_BYTES = 239;
const TARGETED = 0x20;
/** A reply is 17 times the size of a poll, so a flood of polls must not become a greater one. */
const MOST_REPLIES_A_SECOND = 10;

/** A universe that this process takes from the network, or puts on it. */
export interface ArtnetPort {
  readonly name: string;
  readonly universe: number;
  readonly receives: boolean;
  /** Whether levels are passing. */
  isActive(): boolean;
}

/** Whether a packet is an ArtPoll that asks after this universe. */
export function isPollFor(packet: Buffer, universe: number): boolean {
  if (artnetOpcodeOf(packet) !== OP_POLL || packet.length < POLL_BYTES) return false;
  if (!(packet.readUInt8(12) & TARGETED) || packet.length < 18) return true;
  return packet.readUInt16BE(16) <= universe && universe <= packet.readUInt16BE(14);
}

function replyFor(port: ArtnetPort, index: number, address: string, mac: string): Buffer {
  const { name, universe, receives } = port;
  const reply = Buffer.alloc(REPLY_BYTES);
  const label = name.replace(/[^ -~]/g, "?");
  reply.set(ARTNET_START);
  reply.writeUInt16LE(OP_POLL_REPLY, 8);
  reply.set(bytesOfAddress(address), 10);
  reply.writeUInt16LE(ARTNET_PORT, 14);
  reply.set([universe >> 8, (universe >> 4) & 15], 18);
  // The codes for an unknown product, and for a maker who has none.
  reply.writeUInt16BE(0x00ff, 20);
  reply.writeUInt16LE(0x7ff0, 24);
  // Its indicators are normal, and its universes are set on the spot and not over the network.
  reply[23] = 0xd0;
  reply.write(label, 26, 17);
  reply.write(`Tutti ${label}`, 44, 63);
  reply.write("#0001 [0000] Running", 108);
  reply.writeUInt16BE(1, 172);
  // Art-Net calls a port that takes levels from the network an output.
  reply[174] = receives ? 0x80 : 0x40;
  reply[receives ? 182 : 178] = port.isActive() ? 0x80 : 0;
  reply[receives ? 190 : 186] = universe & 15;
  reply[200] = receives ? 0 : 1;
  reply.write(mac.replaceAll(":", ""), 201, 6, "hex");
  reply.set(bytesOfAddress(address), 207);
  reply[211] = index;
  // It knows universes of 15 bits.
  reply[212] = 0x08;
  return reply;
}

const portsBySocket = new WeakMap<Socket, Set<ArtnetPort>>();

/** Lets desks find a universe. Gives the function that stops it. */
export function answerPolls(
  socket: Socket,
  port: ArtnetPort,
  admits: (address: string) => boolean,
): () => void {
  const ports = portsBySocket.get(socket) ?? new Set();
  portsBySocket.set(socket, ports.add(port));
  let [second, replies] = [0, 0];
  const onMessage = (packet: Buffer, sender: RemoteInfo): void => {
    if (!isPollFor(packet, port.universe) || !admits(sender.address) || sender.port === 0) return;
    const now = Math.floor(performance.now() / 1_000);
    [second, replies] = [now, now === second ? replies + 1 : 1];
    if (replies > MOST_REPLIES_A_SECOND) return;
    const near = interfaceTowards(sender.address);
    const bound = socket.address().address;
    const address = bound === ANY_ADDRESS ? (near?.address ?? bound) : bound;
    const reply = replyFor(port, Math.min([...ports].indexOf(port) + 1, 255), address, near?.mac ?? "");
    // Some desks ask from any port, and listen on Art-Net's own.
    const replyPorts = new Set(isOwnAddress(sender.address) ? [sender.port] : [sender.port, ARTNET_PORT]);
    // A desk that misses a reply asks again within 3 s.
    for (const replyPort of replyPorts) socket.send(reply, replyPort, sender.address, () => {});
  };
  socket.on("message", onMessage);
  return () => {
    socket.off("message", onMessage);
    ports.delete(port);
  };
}
