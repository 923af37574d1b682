import type { ParamMistake } from "../core/params.ts";
import { hidePasswords } from "../core/redact.ts";

export const PORT = { type: "number", integer: true, min: 0, max: 65_535 } as const;

export const LISTEN_HOST_PARAM = {
  type: "string",
  default: "127.0.0.1",
  summary: "The address to listen on. `0.0.0.0` opens it to the network.",
} as const;

export const INTERFACE_PARAM = {
  type: "string",
  summary: "This machine's address on the network to multicast on.",
} as const;

export const FORMAT_PARAM = {
  type: "choice",
  choices: ["auto", "json", "text", "bytes"],
  default: "auto",
  summary: "How to read a message. `auto` tries JSON, then text, then bytes.",
} as const;

export const MAX_BYTES_PARAM = {
  type: "number",
  integer: true,
  min: 1,
  max: 2 ** 28,
  default: 2 ** 22,
  summary: "The largest message that is accepted.",
} as const;

/** The port that each scheme of a protocol implies. */
export type Schemes = Readonly<Record<string, number>>;

export const WEBSOCKET_SCHEMES: Schemes = { "ws:": 80, "wss:": 443 };

export function checkUrl(url: string, schemes: Schemes): ParamMistake[] {
  const parsed = URL.parse(url);
  if (
    parsed?.hostname &&
    parsed.hash === "" &&
    parsed.port !== "0" &&
    Object.hasOwn(schemes, parsed.protocol)
  )
    return [];
  const starts = Object.keys(schemes).map((scheme) => `${scheme}//`);
  const message = `"${hidePasswords(url)}" is not an address that can be used.`;
  const hint = `Start it with one of ${starts.join(", ")}. In a password, write / as %2F and # as %23.`;
  return [{ param: "url", message, hint }];
}

/** The `access` of a node that listens on its `host` and `port`, or sends there. */
export function hostAccess({ host, port }: { readonly host: string; readonly port: number }): string[] {
  return [`net:${host}:${port}`];
}

export function urlAccess(url: string, schemes: Schemes): string {
  const { hostname, port, protocol } = new URL(url);
  return `net:${hostname}:${port || schemes[protocol]}`;
}

/** A path that looks like a URL is left as it is written, and would be taken for a folder named `https:`. */
export function looksLikeUrl(path: string): boolean {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(path);
}

export function checkIsFile(path: string): ParamMistake[] {
  if (!looksLikeUrl(path)) return [];
  const message = `"${hidePasswords(path)}" is a URL, and a log is a file.`;
  return [{ param: "path", message, hint: "Give a path, or use - and a pipe." }];
}
