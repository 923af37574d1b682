import { isLoopback } from "./hosts.ts";

/** A sender may send each datagram to several peers. On loopback, they would only fight for the port. */
export function standsByOn(host: string): true | string {
  return (
    !isLoopback(host) ||
    "it listens on loopback. Listen on the network, and have its sender send to two peers"
  );
}
