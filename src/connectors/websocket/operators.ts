import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import {
  checkUrl,
  FORMAT_PARAM,
  LISTEN_HOST_PARAM,
  MAX_BYTES_PARAM,
  PORT,
  urlAccess,
  WEBSOCKET_SCHEMES,
} from "../shared-params.ts";
import { checkOrigins } from "../web/origins.ts";

const END_PARAMS = {
  url: { type: "string", summary: "A server to connect to, as `ws://` or `wss://`. Give this or `port`." },
  port: { ...PORT, summary: "A port to serve on, which nodes can share. 0 takes any free one." },
  host: LISTEN_HOST_PARAM,
  origins: {
    type: "list",
    // Not "string", because YAML reads a bare null as no text at all.
    of: { type: "any" },
    default: [],
    summary:
      "The web pages that may connect, such as `http://localhost:5173`, `file://` or `null`. Programs that send no origin always may.",
  },
} as const;

type EndParams = ParamsOf<typeof END_PARAMS>;

function check({ url, port, origins }: EndParams): ParamMistake[] {
  const mistakes = url === undefined ? [] : checkUrl(url, WEBSOCKET_SCHEMES);
  if ((url === undefined) === (port === undefined)) {
    mistakes.push({ param: "port", message: "Give either a url to connect to, or a port to serve on." });
  }
  return [...mistakes, ...checkOrigins(origins)];
}

function access({ url, host, port }: EndParams): string[] {
  return [url === undefined ? `net:${host}:${port}` : urlAccess(url, WEBSOCKET_SCHEMES)];
}

export const websocketIn = defineOperator({
  name: "websocket-in",
  role: "sensor",
  standby: ({ url }) => url !== undefined || "its clients connect to one machine",
  summary: "Emits each WebSocket message, from a server or from the clients that connect.",
  example: { port: 8081, origins: ["http://localhost:5173"] },
  params: { ...END_PARAMS, format: FORMAT_PARAM, maxBytes: MAX_BYTES_PARAM },
  check,
  access,
  listen: async (context) => (await import("./receiver.ts")).receive(context),
});

export const websocketOut = defineOperator({
  name: "websocket-out",
  role: "actuator",
  physical: true,
  summary: "Sends each value as a WebSocket message, to a server or to every client that connects.",
  description:
    "Text and bytes go as they are, and all else as JSON. On live input, a receiver that falls behind misses values.",
  example: { port: 8082, origins: ["http://localhost:5173"] },
  params: END_PARAMS,
  check,
  access,
  async open(context) {
    const [{ Sender }, { openEnd }] = await Promise.all([import("./sender.ts"), import("./open-end.ts")]);
    return Sender.open(context, (onOpen) => openEnd({ context, onOpen }));
  },
  process: (value, { resource }) => resource.send(value),
  close: (sender) => sender.close(),
});
