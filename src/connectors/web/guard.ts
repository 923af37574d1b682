import type { IncomingHttpHeaders } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { hostOf, isLoopback } from "../hosts.ts";

function isOwnName(name: string, boundTo: string): boolean {
  if (isIP(name) || name === "localhost" || name === boundTo.toLowerCase()) return true;
  const machine = hostname().toLowerCase();
  return !isLoopback(boundTo) && (name === machine || name === `${machine}.local`);
}

interface GuardOptions {
  /** The listener speaks TLS. */
  readonly isSecure?: boolean;
  /** The node has a parameter `origins`, which a refusal can point to. */
  readonly hasOrigins?: boolean;
}

/**
 * Says why a request is refused, if it is. Any page that the user has open can call a local port, which
 * `Origin` gives away, or point a name of its own at it, which `Host` gives away. Programs send no `Origin`.
 */
export function refusalOf(
  { host = "", origin }: IncomingHttpHeaders,
  boundTo: string,
  origins: readonly string[],
  { isSecure = false, hasOrigins = false }: GuardOptions = {},
): string | undefined {
  const called = /^[\w.:[\]-]+$/.test(host) ? URL.parse(`${isSecure ? "https" : "http"}://${host}`) : null;
  if (!called || !isOwnName(hostOf(called), boundTo)) {
    return `the host name "${host.slice(0, 100)}" is not this machine's`;
  }
  if (origin === undefined || origin === called.origin || origins.includes(origin)) return undefined;
  const shown = origin.slice(0, 100);
  const advice = hasOrigins ? `. To let them in, add "${shown}" to the node's \`origins\`` : "";
  return `pages from ${shown} are not allowed${advice}`;
}
