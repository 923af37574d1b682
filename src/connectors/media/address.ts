import { fileURLToPath } from "node:url";
import type { ParamMistake } from "../../core/params.ts";
import { hidePasswords } from "../../core/redact.ts";
import { hostOf, isLoopback } from "../hosts.ts";

const STREAM_PORTS: ReadonlyMap<string, number> = new Map([
  ["rtsp", 554],
  ["rtsps", 322],
  ["rtmp", 1935],
  ["rtmps", 443],
  ["http", 80],
  ["https", 443],
  // These have no usual port.
  ["srt", 0],
  ["tcp", 0],
  ["udp", 0],
  ["rtp", 0],
]);
const DEVICE_DRIVERS = ["v4l2", "avfoundation", "dshow", "alsa", "pulse", "jack"];

/** A stream may lead to other streams, as a playlist does, but never to a file. */
const STREAM_PROTOCOLS = "http,https,tcp,tls,udp,rtp,srtp,rtmp,rtmps,srt,crypto,httpproxy";

const PICTURE = /\.(png|jpe?g|bmp|tiff?|ppm)$/i;
const PLAYLIST = /\.(m3u8?|mpd|ffconcat|ffcat|concat|txt|avs)$/i;

export type Address =
  | { readonly kind: "file"; readonly path: string }
  | { readonly kind: "standard" }
  | { readonly kind: "device"; readonly driver: string; readonly name: string }
  | { readonly kind: "stream"; readonly scheme: string; readonly url: string; readonly hostAndPort: string };

/** Throws for a url that is none of the known kinds, since ffmpeg would take it for one of its many others. */
export function parseAddress(url: string): Address {
  if (url === "-") return { kind: "standard" };
  if (/^\/dev\/(video\d|v4l\/)/.test(url)) return { kind: "device", driver: "v4l2", name: url };
  const [, written, rest = ""] = /^([a-z][a-z\d+.-]+):\/\/(.*)$/is.exec(url) ?? [];
  const scheme = written?.toLowerCase();
  if (scheme === undefined) return { kind: "file", path: url };
  if (scheme === "file") return { kind: "file", path: fileURLToPath(url) };
  if (DEVICE_DRIVERS.includes(scheme)) return { kind: "device", driver: scheme, name: rest };
  const usualPort = STREAM_PORTS.get(scheme);
  if (usualPort === undefined) throw new Error(`${scheme}:// is not a kind of address that Tutti opens`);
  // ffmpeg and the URL standard would find different hosts in these, and the grant must name the true one.
  if (/^\/|^[^/?#]*\\|\p{Cc}/u.test(rest))
    throw new Error("it has a stray slash, backslash or control character");
  const { hostname, port } = new URL(url);
  if (!hostname || !(port || usualPort)) throw new Error("it needs a host and a port");
  return {
    kind: "stream",
    scheme,
    url: `${scheme}://${rest}`,
    hostAndPort: `${hostname}:${port || usualPort}`,
  };
}

export function addressMistakes(url: string, direction: "in" | "out"): ParamMistake[] {
  const streams = [...STREAM_PORTS.keys()].join(", ");
  const devices = direction === "in" ? `, a device (${DEVICE_DRIVERS.join(", ")})` : "";
  const mistake = (reason: string): ParamMistake[] => [
    {
      param: "url",
      message: `Cannot use ${hidePasswords(url)}: ${reason}.`,
      hint: `Give a file${devices} or a stream (${streams}).`,
    },
  ];
  try {
    const { kind } = parseAddress(url);
    return direction === "out" && (kind === "device" || kind === "standard")
      ? mistake("it cannot be written to")
      : [];
  } catch (error) {
    return mistake(hidePasswords((error as Error).message));
  }
}

export function accessTo(url: string, use: "read" | "write"): string[] {
  const address = parseAddress(url);
  if (address.kind === "stream") return [`net:${address.hostAndPort}`];
  if (address.kind === "device") return [`device:${address.name}`];
  if (address.kind === "standard") return ["device:stdin"];
  // A playlist can name any file.
  return [`${use}:${address.path}`, ...(use === "read" && isPlaylist(address.path) ? ["read:/"] : [])];
}

/** Names a file or a stream with its protocol first, so that no name can pass for an option or another protocol. */
export function ffmpegTarget(address: Exclude<Address, { kind: "device" }>): {
  options: string[];
  name: string;
} {
  if (address.kind === "standard") return { options: ["-protocol_whitelist", "pipe"], name: "pipe:0" };
  if (address.kind === "file")
    return { options: ["-protocol_whitelist", "file"], name: `file:${address.path}` };
  // Over UDP, RTSP loses parts of frames and is stopped by firewalls.
  const transport = address.scheme.startsWith("rtsp") ? ["-rtsp_transport", "tcp"] : [];
  return { options: ["-protocol_whitelist", STREAM_PROTOCOLS, ...transport], name: address.url };
}

/** Only a file with such a name may lead ffmpeg to other files. */
export function isPlaylist(path: string): boolean {
  return PLAYLIST.test(path);
}

export function isPicture(path: string): boolean {
  return PICTURE.test(path);
}

/** As `ffmpegTarget`, for reading. */
export function ffmpegSource(address: Exclude<Address, { kind: "device" }>): ReturnType<typeof ffmpegTarget> {
  const { options, name } = ffmpegTarget(address);
  if (address.kind === "file" && isPicture(address.path) && address.path.includes("%")) {
    // It would be taken for the pattern of a numbered series.
    return { options: [...options, "-f", "image2", "-pattern_type", "none"], name };
  }
  if (address.kind !== "stream" || !["udp", "rtp"].includes(address.scheme)) return { options, name };
  // Whatever host these name, ffmpeg listens on every interface unless it is told which.
  const host = hostOf(new URL(name));
  if (!isLoopback(host)) return { options, name };
  return {
    options,
    name: `${name}${name.includes("?") ? "&" : "?"}localaddr=${host === "localhost" ? "127.0.0.1" : host}`,
  };
}
