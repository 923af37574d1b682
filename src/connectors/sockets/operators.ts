import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake } from "../../core/params.ts";
import { localAddressFor } from "../hosts.ts";
import { FORMAT_PARAM, hostAccess, LISTEN_HOST_PARAM, MAX_BYTES_PARAM, PORT } from "../shared-params.ts";
import { standsByOn } from "../standby.ts";
import {
  checkDelimiter,
  checkReadParams,
  READ_PARAMS,
  RESEND_PARAM,
  readTiming,
  WRITE_PARAMS,
} from "../wire/params.ts";
import { ALLOW_PARAM, checkAllow, SENDER_PARAM } from "./addresses.ts";
import type { TcpParams } from "./tcp.ts";

function tcpParams<const Mode extends TcpParams["mode"]>(mode: Mode) {
  return {
    port: {
      ...PORT,
      required: true,
      summary: "The port to listen on or connect to. To listen, 0 takes any free one.",
    },
    host: { ...LISTEN_HOST_PARAM, summary: "The device to connect to, or the address to listen on." },
    mode: {
      type: "choice",
      choices: ["listen", "connect"],
      default: mode,
      summary: "Whether devices connect to Tutti, or Tutti to a device.",
    },
    allow: ALLOW_PARAM,
  } as const;
}

function checkHost({ host }: { host: string }): ParamMistake[] {
  if (/^[\w.-]+$|^[\da-f.]*:[\da-f.]*:[\da-f.:]*(?:%[\w.-]+)?$/i.test(host)) return [];
  const hint = "Write the name or the IP address alone, and the port under `port`.";
  return [{ param: "host", message: `"${host}" is not a host.`, hint }];
}

function checkTcp(params: TcpParams): ParamMistake[] {
  const mistakes = [...checkHost(params), ...checkAllow(params)];
  if (params.mode === "listen") return mistakes;
  if (params.port === 0) mistakes.push({ param: "port", message: "Port 0 cannot be connected to." });
  if (params.allow) mistakes.push({ param: "allow", message: "`allow` is for `mode: listen`." });
  return mistakes;
}

export const tcpIn = defineOperator({
  name: "tcp-in",
  role: "sensor",
  summary: "Emits each line that comes by TCP, from devices that connect or from one that it connects to.",
  description: "See [Serial ports, TCP and UDP](serial.md).",
  example: { port: 5000, read: "rows" },
  params: { ...tcpParams("listen"), sender: SENDER_PARAM, ...READ_PARAMS },
  check: (params) => [...checkTcp(params), ...checkReadParams(params)],
  access: hostAccess,
  timing: readTiming,
  async listen(context) {
    const [{ tcpAddress }, { listenToWire }] = await Promise.all([
      import("./tcp.ts"),
      import("../wire/reader.ts"),
    ]);
    await listenToWire(tcpAddress(context.params), context);
  },
});

export const tcpOut = defineOperator({
  name: "tcp-out",
  role: "actuator",
  physical: true,
  summary: "Sends each value as a line or as bytes by TCP, to a device or to all that connect.",
  description: "See [Serial ports, TCP and UDP](serial.md).",
  example: { host: "192.168.1.40", port: 4352, delimiter: "\r" },
  params: { ...tcpParams("connect"), ...WRITE_PARAMS, resend: RESEND_PARAM },
  check: (params) => [...checkTcp(params), ...checkDelimiter(params)],
  access: hostAccess,
  overlaps: true,
  async open(context) {
    const [{ tcpAddress }, { WireWriter }] = await Promise.all([
      import("./tcp.ts"),
      import("../wire/writer.ts"),
    ]);
    return WireWriter.open(tcpAddress(context.params), context);
  },
  process: (value, { resource, key }) => resource.send(value, key),
  close: (writer) => writer.close(),
});

export const udpIn = defineOperator({
  name: "udp-in",
  role: "sensor",
  standby: ({ host }) => standsByOn(host),
  summary: "Emits each UDP packet, as JSON, text or bytes.",
  description: "See [Serial ports, TCP and UDP](serial.md#udp).",
  example: { port: 5000 },
  params: {
    port: { ...PORT, required: true, summary: "The port to listen on. 0 takes any free one." },
    host: LISTEN_HOST_PARAM,
    allow: ALLOW_PARAM,
    sender: SENDER_PARAM,
    format: FORMAT_PARAM,
    maxBytes: { ...MAX_BYTES_PARAM, default: 2 ** 16 },
  },
  check: (params) => [...checkHost(params), ...checkAllow(params)],
  access: hostAccess,
  listen: async (context) => (await import("./udp.ts")).receive(context),
});

export const udpOut = defineOperator({
  name: "udp-out",
  role: "actuator",
  physical: true,
  summary: "Sends each value as one UDP packet.",
  description: "See [Serial ports, TCP and UDP](serial.md#udp).",
  example: { host: "192.168.1.41", port: 5000 },
  params: {
    port: { ...PORT, min: 1, required: true, summary: "The port to send to." },
    host: { type: "string", default: "127.0.0.1", summary: "The device to send to." },
    localPort: { ...PORT, min: 1, summary: "The port to send from. A `udp-in` on it gets the replies." },
    broadcast: { type: "boolean", default: false, summary: "Lets `host` be a broadcast address." },
    ...WRITE_PARAMS,
    delimiter: { ...WRITE_PARAMS.delimiter, default: "" },
  },
  check: (params) => [...checkHost(params), ...checkDelimiter(params)],
  access: ({ host, port, localPort }) => [
    ...hostAccess({ host, port }),
    ...(localPort === undefined ? [] : hostAccess({ host: localAddressFor(host), port: localPort })),
  ],
  open: async (context) => (await import("./udp.ts")).openSender(context),
  process: (value, { resource }) => resource.send(value),
  close: (sender) => sender.close(),
});
