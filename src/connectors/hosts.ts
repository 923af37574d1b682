import { isIP } from "node:net";

export function isLoopback(host: string): boolean {
  return host === "localhost" || host === "::1" || (isIP(host) === 4 && host.startsWith("127."));
}

/** The host of a URL, without the brackets of an IPv6 address. */
export function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, "");
}

/** A host and a port, as they stand in a URL. */
export function authorityOf(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

/** The address of this machine from which to reach `host`. It is not open to the network unless it must be. */
export function localAddressFor(host: string): string {
  const [loopback, anywhere] = host.includes(":") ? ["::1", "::"] : ["127.0.0.1", "0.0.0.0"];
  return isLoopback(host) ? loopback : anywhere;
}
