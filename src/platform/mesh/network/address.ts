import { lookup } from "node:dns/promises";
import { isIPv6 } from "node:net";
import { type Multiaddr, multiaddr } from "@multiformats/multiaddr";
import { MistakeError } from "../../../core/errors.ts";

/** `HOST:PORT`, with an IPv6 host in brackets. */
export type Address = string;

export function splitAddress(address: Address, leastPort = 0): { host: string; port: number } {
  const [, bracketed, plain, digits] = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i.exec(address) ?? [];
  const [host, port] = [bracketed ?? plain, Number(digits)];
  if (host !== undefined && port >= leastPort && port <= 65_535) return { host, port };
  throw new MistakeError({
    message: `The address "${address}" is not HOST:PORT, with a port from ${leastPort} to 65535.`,
    hint: "Write it like 192.168.1.20:7400, stage.local:7400 or [::1]:7400.",
  });
}

function joinAddress(host: string, port: number | string): Address {
  return `${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

export function isLoopback(address: Address): boolean {
  return /^(?:127\.|\[::1\]|localhost:)/.test(address);
}

export function addressOf(location: Multiaddr): Address {
  const [host, port] = location.getComponents();
  return joinAddress(host?.value ?? "", port?.value ?? 0);
}

/** The system's resolver also knows /etc/hosts and `.local` names, which libp2p's does not. IPv4 comes first. */
export async function resolveAddress(address: Address): Promise<Multiaddr[]> {
  const { host, port } = splitAddress(address);
  const found = await lookup(host, { all: true });
  return found
    .sort((a, b) => a.family - b.family)
    .map(({ address: number, family }) => multiaddr(`/ip${family}/${number}/tcp/${port}`));
}
