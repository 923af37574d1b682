import { defineOperator } from "../../core/operator.ts";
import type { ParamMistake, ParamsOf } from "../../core/params.ts";
import { MILLISECOND } from "../../core/time.ts";
import { isLoopback } from "../hosts.ts";
import { checkUrl, LISTEN_HOST_PARAM, MAX_BYTES_PARAM, PORT, urlAccess } from "../shared-params.ts";
import { checkOrigins } from "../web/origins.ts";
import { hasPlaceholder, withPlaceholders } from "./template.ts";

const SCHEMES = { "http:": 80, "https:": 443 };
const SHORTEST_INTERVAL = 10 * MILLISECOND;
/** These say where a request ends, and what comes after it. */
const OWN_HEADERS = /^(?:content-length|transfer-encoding|connection|upgrade|expect)$/i;

const CLIENT_PARAMS = {
  headers: { type: "map", of: { type: "string" }, default: {}, secret: true, summary: "Headers to send." },
  timeout: { type: "duration", default: "10s", summary: "How long to wait for a whole answer." },
  ca: {
    type: "path",
    summary: "A PEM file with the authority that signed the server's certificate, if it is private.",
  },
  maxBytes: { ...MAX_BYTES_PARAM, default: 2 ** 20, summary: "The largest body that is accepted." },
} as const;

type ClientParams = ParamsOf<typeof CLIENT_PARAMS> & { readonly token: string | undefined };

function checkClient({ headers, timeout, token }: ClientParams): ParamMistake[] {
  const mistakes: ParamMistake[] = [];
  for (const [name, text] of Object.entries(headers)) {
    const refuse = (why: string): number =>
      mistakes.push({ param: "headers", message: `The header "${name}" ${why}.` });
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name)) refuse("has a name that HTTP does not allow");
    else if (OWN_HEADERS.test(name)) refuse("is set by Tutti");
    else if (/\p{Cc}/u.test(text)) refuse("holds a line end, or another control character");
    else if (/^host$/i.test(name) && hasPlaceholder(text)) refuse("cannot come from a value");
  }
  if (timeout === 0) mistakes.push({ param: "timeout", message: "`timeout` must be above 0." });
  if (token !== undefined && !/^[!-~]+$/.test(token))
    mistakes.push({ param: "token", message: "A token is one or more ASCII characters, with no spaces." });
  return mistakes;
}

function clientAccess(url: string, ca: string | undefined): string[] {
  return [urlAccess(url, SCHEMES), ...(ca === undefined ? [] : [`read:${ca}`])];
}

const IN_PARAMS = {
  port: { ...PORT, summary: "The port to serve on. 0 takes any free one. Give this or `url`." },
  path: { type: "string", summary: "The path to answer, as `/door` or `/rooms/*`. Any, if absent." },
  host: LISTEN_HOST_PARAM,
  token: {
    type: "string",
    secret: true,
    summary:
      "What callers must bear, which is required off loopback. With `url`, it is sent as a bearer token.",
  },
  origins: {
    type: "list",
    // Not "string", because YAML reads a bare null as no text at all.
    of: { type: "any" },
    default: [],
    summary: "The web pages that may call it, such as `http://localhost:5173`.",
  },
  url: { type: "string", summary: "An address to poll, in place of serving." },
  every: { type: "duration", default: "1min", summary: "The time from one poll to the next." },
  ...CLIENT_PARAMS,
} as const;

function checkIn(params: ParamsOf<typeof IN_PARAMS>): ParamMistake[] {
  const { url, port, path, host, token, origins, every } = params;
  if ((url === undefined) === (port === undefined))
    return [{ param: "port", message: "Give either a port to serve on, or a url to poll." }];
  const mistakes = [...checkClient(params), ...(url === undefined ? [] : checkUrl(url, SCHEMES))];
  if (every < SHORTEST_INTERVAL) mistakes.push({ param: "every", message: "`every` must be at least 10ms." });
  if (path !== undefined && url !== undefined)
    mistakes.push({ param: "path", message: "`path` is for serving.", hint: "Write it in the `url`." });
  else if (path !== undefined && !/^\/[^?#*]*(?:(?<=\/)\*)?$/.test(path))
    mistakes.push({
      param: "path",
      message: `"${path}" is not a path.`,
      hint: "Write one such as /door or /rooms/*.",
    });
  if (url === undefined && token === undefined && !isLoopback(host)) {
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is a workflow's variable.
    const hint = "Add `token: ${HOOK_TOKEN}`, and give callers the same.";
    mistakes.push({ param: "host", message: "Anyone on the network could call it.", hint });
  }
  return [...mistakes, ...checkOrigins(origins)];
}

export const httpIn = defineOperator({
  name: "http-in",
  role: "sensor",
  summary: "Emits each HTTP request that comes to a port, or polls a URL.",
  description:
    "A request is `{ method, path, query, body }`, and a poll's answer `{ status, body }`. A JSON body is parsed. See [HTTP](http.md).",
  example: { port: 8090, path: "/door" },
  params: IN_PARAMS,
  output: "record",
  check: checkIn,
  access: ({ url, ca, host, port }) => (url === undefined ? [`net:${host}:${port}`] : clientAccess(url, ca)),
  async listen(context) {
    const { url, port = 0 } = context.params;
    if (url === undefined) await (await import("./server.ts")).serve(port, context);
    else (await import("./poller.ts")).poll(url, context);
  },
});

function checkTemplate(url: string): ParamMistake[] {
  const [one, other] = ["1", "2"].map((filling) => URL.parse(withPlaceholders(url, filling)));
  const serverOf = (each?: URL | null): string => `${each?.origin} ${each?.username} ${each?.password}`;
  if (serverOf(one) === serverOf(other)) return checkUrl(url, SCHEMES);
  return [
    { param: "url", message: "A value can fill in the path and the query, but not choose the server." },
  ];
}

export const httpOut = defineOperator({
  name: "http-out",
  role: "actuator",
  physical: true,
  summary: "Sends each value in an HTTP request, and emits the answer as `{ status, body }`.",
  description: "After a 5xx or no answer it tries again. See [HTTP](http.md).",
  example: { url: "http://192.168.1.30/rooms/{key}/lamp", method: "PUT" },
  params: {
    url: {
      type: "string",
      required: true,
      summary: "The address. `{key}` and `{member}` are filled in from each object.",
    },
    method: {
      type: "choice",
      choices: ["POST", "PUT", "PATCH", "DELETE", "GET"],
      default: "POST",
      summary: "A GET has no body.",
    },
    send: {
      type: "choice",
      choices: ["json", "text", "form", "nothing"],
      default: "json",
      summary: "How the value becomes the body.",
    },
    retries: {
      type: "number",
      integer: true,
      min: 0,
      max: 100,
      default: 5,
      summary: "How often to try again after a 5xx or no answer.",
    },
    token: { type: "string", secret: true, summary: "Is sent as a bearer token." },
    ...CLIENT_PARAMS,
  },
  output: "record",
  check: (params) => [...checkTemplate(params.url), ...checkClient(params)],
  access: ({ url, ca }) => clientAccess(url, ca),
  open: async (context) => new (await import("./sender.ts")).Sender(context),
  process: (value, { resource, key, header }) => resource.send(value, key, header.delay),
  close: (sender) => sender.close(),
});
