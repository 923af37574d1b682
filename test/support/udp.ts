import { createSocket } from "node:dgram";
import { once } from "node:events";
import { onTestFinished } from "vitest";

/** A socket on loopback, with all that it has heard. */
export async function startReceiver() {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  const packets = [];
  socket.on("message", (packet) => packets.push(packet));
  onTestFinished(() => void socket.close());
  await once(socket, "listening");
  const send = (packet, port) => new Promise((resolve) => socket.send(packet, port, "127.0.0.1", resolve));
  return { socket, port: socket.address().port, packets, send };
}
