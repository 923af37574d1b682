import type { ParamMistake, Params, ParamsOf } from "../../core/params.ts";
import { checkUrl, urlAccess } from "../shared-params.ts";
import { topicMistake } from "./topics.ts";

const SCHEMES = { "mqtt:": 1883, "mqtts:": 8883, "ws:": 80, "wss:": 443 };

const TLS_FILES = ["ca", "cert", "privateKey"] as const;

/** Nodes for which these are equal share a connection. */
export const BROKER_PARAMS = {
  url: {
    type: "string",
    default: "mqtt://127.0.0.1:1883",
    summary: "The broker: `mqtt://`, or `mqtts://` for TLS, or `ws://` or `wss://`.",
  },
  username: { type: "string", summary: "The name to log in with." },
  password: { type: "string", secret: true, summary: "The password. Take it from the environment." },
  ca: { type: "path", summary: "A PEM file of authorities to trust, in place of the usual ones." },
  cert: { type: "path", summary: "A PEM file with this client's certificate." },
  privateKey: { type: "path", summary: "A PEM file with the key of `cert`." },
  passphrase: { type: "string", secret: true, summary: "What `privateKey` is encrypted with." },
  clientId: { type: "string", summary: "The id to connect with. A random one if absent." },
  protocol: {
    type: "choice",
    choices: ["auto", "3.1.1"],
    default: "auto",
    summary: "The version of MQTT. `auto` tries 5, and then 3.1.1.",
  },
} as const;

export const QOS_PARAM = {
  type: "number",
  integer: true,
  min: 0,
  max: 2,
  default: 0,
  summary: "The quality of service.",
} as const;

export const WILL_PARAM = {
  type: "map",
  of: { type: "any" },
  summary: "What the broker publishes when this client is gone: `{ topic, payload, retain, birth }`.",
} as const;

export type BrokerParams = ParamsOf<typeof BROKER_PARAMS> & { readonly will?: Params | undefined };
export type Qos = 0 | 1 | 2;

const WILL_MEMBERS = ["topic", "payload", "retain", "birth"];

function willMistake(will: Params): string | undefined {
  const unknown = Object.keys(will).find((name) => !WILL_MEMBERS.includes(name));
  if (unknown !== undefined) return `A will has no "${unknown}". It has ${WILL_MEMBERS.join(", ")}.`;
  if (typeof will.topic !== "string") return "A will needs a topic.";
  if (typeof (will.retain ?? true) !== "boolean") return "A will's retain must be true or false.";
  if (JSON.stringify(will.birth) === JSON.stringify(will.payload ?? "offline"))
    return "A will's birth must differ from its payload.";
  return topicMistake(will.topic);
}

export function checkBroker(params: BrokerParams): ParamMistake[] {
  const mistakes = checkUrl(params.url, SCHEMES);
  const tlsFile = TLS_FILES.find((name) => params[name] !== undefined);
  if (tlsFile && /^(mqtt|ws):/i.test(params.url)) {
    const message = `"${tlsFile}" is for TLS, and this url is not encrypted.`;
    mistakes.push({ param: tlsFile, message, hint: "Start the url with mqtts:// or wss://." });
  }
  if ((params.cert === undefined) !== (params.privateKey === undefined)) {
    const param = params.cert === undefined ? "privateKey" : "cert";
    mistakes.push({ param, message: '"cert" and "privateKey" go together.' });
  }
  if (params.password !== undefined && params.username === undefined && !URL.parse(params.url)?.username) {
    mistakes.push({ param: "password", message: "A password needs a username." });
  }
  if (params.passphrase !== undefined && params.privateKey === undefined) {
    mistakes.push({ param: "passphrase", message: 'A passphrase needs a "privateKey".' });
  }
  if (params.clientId !== undefined && !/^\P{Cc}{1,1024}$/u.test(params.clientId)) {
    const message = "A client id has 1 to 1,024 characters, and no control characters.";
    mistakes.push({ param: "clientId", message });
  }
  const message = params.will && willMistake(params.will);
  if (message) mistakes.push({ param: "will", message });
  return mistakes;
}

export function brokerAccess(params: BrokerParams): string[] {
  const files = TLS_FILES.flatMap((name) => (params[name] === undefined ? [] : [`read:${params[name]}`]));
  return [urlAccess(params.url, SCHEMES), ...files];
}
