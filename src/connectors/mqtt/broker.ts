import { randomBytes } from "node:crypto";
import { unescape as decodePercents } from "node:querystring";
import mqtt, { type IClientOptions, type MqttClient } from "mqtt";
import type { NodeContext } from "../../core/context.ts";
import { MistakeError, messageOf } from "../../core/errors.ts";
import { hostOf } from "../hosts.ts";
import { readWholeFile } from "../read-whole-file.ts";
import { type Attempt, keepConnected } from "../reconnection.ts";
import { decodeText } from "../text.ts";
import type { BrokerParams } from "./params.ts";

const KEEPALIVE_SECONDS = 10;
const CONNECT_TIMEOUT_MS = 5_000;
const FAREWELL_MS = 2_000;
const LARGEST_PEM_BYTES = 16 * 2 ** 20;
/** MQTT 3.1.1's answers for a wrong version, client id, login or permission. */
const REFUSALS: readonly unknown[] = [1, 2, 4, 5];

function readPem(file: string | undefined): string | undefined {
  if (file === undefined) return undefined;
  let pem: string;
  try {
    pem = decodeText(readWholeFile(file, LARGEST_PEM_BYTES));
  } catch (error) {
    throw new MistakeError({ message: `It cannot be read: ${messageOf(error)}`, location: { file } });
  }
  if (pem.includes("-----BEGIN ")) return pem;
  const hint = "A PEM file has a line that starts with -----BEGIN.";
  throw new MistakeError({ message: "This is not a PEM file.", hint, location: { file } });
}

function optionsOf(params: BrokerParams): IClientOptions {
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
    key: readPem(params.privateKey),
    // A broker throws out the older of two clients with one id, and need not take more than 23 characters.
    clientId: `tutti${randomBytes(9).toString("hex")}`,
    keepalive: KEEPALIVE_SECONDS,
    connectTimeout: CONNECT_TIMEOUT_MS,
    // The library's own reconnection would send everything that it had queued, however stale.
    reconnectPeriod: 0,
    queueQoSZero: false,
  };
}

/** Calls `onConnect` with a fresh client each time that the broker is reached. Gives a function that leaves. */
export async function joinBroker(
  context: NodeContext<BrokerParams>,
  onConnect: (client: MqttClient, attempt: Attempt) => void,
): Promise<() => Promise<void>> {
  const options = optionsOf(context.params);
  let current: MqttClient | undefined;
  const connecting = keepConnected(context, context.params.url, (attempt) => {
    current?.end(true);
    const client = mqtt.connect({ ...options });
    current = client;
    client.on("connect", () => onConnect(client, attempt));
    client.on("error", (error) => {
      attempt.lost(error, REFUSALS.includes((error as { code?: unknown }).code) || undefined);
      client.end(true);
    });
    // The client keeps quiet about some of its socket's errors.
    client.stream.on("error", (error) => attempt.lost(error));
    client.on("close", () => attempt.lost("the broker closed the connection"));
  });
  const stop = await connecting.catch((error: unknown) => {
    current?.end(true);
    throw error;
  });
  return () =>
    new Promise((resolve) => {
      stop();
      const finish = (): void => {
        clearTimeout(deadline);
        current?.end(true);
        current?.stream.destroy();
        resolve();
      };
      const deadline = setTimeout(finish, FAREWELL_MS);
      if (current?.connected) current.end(false, finish);
      else finish();
    });
}
