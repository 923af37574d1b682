import { createPrivateKey, randomBytes } from "node:crypto";
import type { Socket } from "node:net";
import { unescape as decodePercents } from "node:querystring";
import mqtt, { type IClientOptions, type MqttClient, ReasonCodes } from "mqtt";
import { MistakeError } from "../../core/errors.ts";
import { hostOf } from "../hosts.ts";
import { readPem } from "../pem.ts";
import type { BrokerParams } from "./params.ts";

const KEEPALIVE_SECONDS = 10;
const CONNECT_TIMEOUT_MS = 5_000;
const FAREWELL_MS = 2_000;
/** A broker's answers for a wrong version, client id, login, permission or will: in MQTT 3.1.1, and in 5. */
const REFUSALS: readonly unknown[] = [1, 2, 4, 5, 132, 133, 134, 135, 138, 140, 144, 149, 153, 154, 155];
/** How a broker that knows only 3.1.1 may answer version 5, besides by hanging up. */
const VERSION_ERRORS: readonly unknown[] = [1, 129, 132, "ECONNRESET", "EPIPE"];

export type DialOptions = IClientOptions & { readonly passphrase?: string };

function readKey({ privateKey: file, passphrase }: BrokerParams): string | undefined {
  const key = readPem(file);
  if (file === undefined || !key?.includes("ENCRYPTED")) return key;
  try {
    createPrivateKey({ key, passphrase: passphrase ?? "" });
    return key;
  } catch {
    const message = `This key is encrypted, and ${passphrase ? "the passphrase does not open it" : "there is no passphrase"}.`;
    throw new MistakeError({ message, hint: "Set the node's passphrase.", location: { file } });
  }
}

export function optionsOf(params: BrokerParams): DialOptions {
  const url = new URL(params.url);
  return {
    protocol: url.protocol.slice(0, -1) as IClientOptions["protocol"],
    hostname: url.protocol.startsWith("ws") ? url.hostname : hostOf(url),
    port: Number(url.port) || undefined,
    path: url.protocol.startsWith("ws") ? url.pathname + url.search : undefined,
    username: params.username ?? (decodePercents(url.username) || undefined),
    password: params.password ?? (decodePercents(url.password) || undefined),
    ca: readPem(params.ca),
    cert: readPem(params.cert),
    key: readKey(params),
    passphrase: params.passphrase,
    protocolVersion: params.protocol === "3.1.1" ? 4 : 5,
    // A broker throws out the older of two clients with one id, and need not take more than 23 characters.
    clientId: params.clientId ?? `tutti${randomBytes(9).toString("hex")}`,
    keepalive: KEEPALIVE_SECONDS,
    connectTimeout: CONNECT_TIMEOUT_MS,
    // The library's own reconnection would send everything that it had queued, however stale.
    reconnectPeriod: 0,
    queueQoSZero: false,
    resubscribe: false,
  };
}

export interface CallEvents {
  onConnect(client: MqttClient): void;
  /** `refused` marks what waiting will not mend. `isHangUp` says that the broker ended it, and not silence. */
  onLost(cause: unknown, how: { refused: true | undefined; isHangUp: boolean }): void;
}

/** One try at a broker, and the connection that it makes. It reports nothing once it is lost or ended. */
export class Call {
  isOver = false;
  private client: MqttClient;
  private readonly events: CallEvents;

  constructor(options: DialOptions, events: CallEvents) {
    this.events = events;
    this.client = this.dial(options);
  }

  /** Says goodbye, so that the broker does not publish the will. */
  end(): Promise<void> {
    const { client } = this;
    this.isOver = true;
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(deadline);
        client.end(true);
        client.stream.destroy();
        resolve();
      };
      const deadline = setTimeout(finish, FAREWELL_MS);
      if (client.connected) client.end(false, finish);
      else finish();
    });
  }

  private dial(options: DialOptions): MqttClient {
    const client = mqtt.connect({ ...options });
    let mayFallBack = options.protocolVersion === 5;
    const lose = (cause: unknown, isHangUp: boolean): void => {
      if (this.isOver || this.client !== client) return;
      const code = (cause as { code?: unknown }).code;
      if (mayFallBack && (isHangUp || VERSION_ERRORS.includes(code))) {
        this.client = this.dial({ ...options, protocolVersion: 4 });
      } else {
        this.isOver = true;
        const refused = REFUSALS.includes(code) || undefined;
        this.events.onLost(cause, {
          refused,
          isHangUp: isHangUp || code === "ECONNRESET" || code === "EPIPE",
        });
      }
      client.end(true);
    };
    client.on("connect", ({ length }) => {
      // A CONNACK of two bytes is of version 3.1.1. One of version 5 is longer.
      if (mayFallBack && length === 2) return lose("the broker answered in MQTT 3.1.1", true);
      mayFallBack = false;
      // Each acknowledgement would otherwise wait for the one before it.
      (client.stream as Partial<Socket>).setNoDelay?.(true);
      if (!this.isOver) this.events.onConnect(client);
    });
    client.on("error", (error) => lose(error, false));
    // The client keeps quiet about some of its socket's errors.
    client.stream.on("error", (error) => lose(error, false));
    client.on("disconnect", ({ reasonCode = 0 }) => {
      const reason = (ReasonCodes as Record<number, string>)[reasonCode];
      lose(`the broker closed the connection${reason ? ` (${reason})` : ""}`, true);
    });
    client.on("close", () => lose("the broker closed the connection", true));
    return client;
  }
}
