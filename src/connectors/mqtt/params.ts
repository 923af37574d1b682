import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { checkUrl, urlAccess } from "../shared-params.ts";

const SCHEMES = { "mqtt:": 1883, "mqtts:": 8883, "ws:": 80, "wss:": 443 };

const TLS_FILES = ["ca", "cert", "privateKey"] as const;

export const BROKER_PARAMS = {
  url: {
    type: "string",
    default: "mqtt://127.0.0.1:1883",
    summary: "The broker: `mqtt://`, or `mqtts://` for TLS, or `ws://` or `wss://`.",
  },
  qos: { type: "number", integer: true, min: 0, max: 2, default: 0, summary: "The quality of service." },
  username: { type: "string", summary: "The name to log in with." },
  password: { type: "string", secret: true, summary: "The password. Take it from the environment." },
  ca: { type: "path", summary: "A PEM file of authorities to trust, in place of the usual ones." },
  cert: { type: "path", summary: "A PEM file with this client's certificate." },
  privateKey: { type: "path", summary: "A PEM file with the key of `cert`." },
} as const;

export type BrokerParams = ParamsOf<typeof BROKER_PARAMS>;
export type Qos = 0 | 1 | 2;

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
  return mistakes;
}

export function brokerAccess(params: BrokerParams): string[] {
  const files = TLS_FILES.flatMap((name) => (params[name] === undefined ? [] : [`read:${params[name]}`]));
  return [urlAccess(params.url, SCHEMES), ...files];
}
