import {
  createServer,
  type IncomingMessage,
  type Server,
  type ServerResponse,
  STATUS_CODES,
} from "node:http";
import type { Socket } from "node:net";
import type { Duplex } from "node:stream";
import type { LiveSensorContext } from "../../core/context.ts";
import { messageOf } from "../../core/errors.ts";
import { reachOf, startListening } from "../listening.ts";
import { Sharing } from "../sharing.ts";
import { refusalOf } from "../web/guard.ts";
import { allowedOrigins } from "../web/origins.ts";
import { isToken } from "../web/token.ts";
import { collectBody, parseBody, parseForm, Refusal } from "./body.ts";

/** A caller has this long for its whole request. */
const PATIENCE = { requestTimeout: 20_000, headersTimeout: 5_000, connectionsCheckingInterval: 1_000 };
/** A refused caller may send for this long, since cutting it off at once would lose the answer. */
const LINGER_MS = 500;
const EMITTED_METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"];
const MALFORMED: Readonly<Record<string, [status: number, reason: string, cause: string]>> = {
  HPE_HEADER_OVERFLOW: [431, "too-large", "its address and headers are over 16 KiB"],
  ERR_HTTP_REQUEST_TIMEOUT: [408, "unreadable", "its headers did not come in time"],
};

/** The connections whose request has been passed to a node, until all of it has come. */
const answering = new WeakMap<Duplex, ServerResponse>();

export interface ServerParams {
  readonly host: string;
  readonly path: string | undefined;
  readonly token: string | undefined;
  readonly origins: readonly unknown[];
  readonly maxBytes: number;
}

/** One node's part of a port. */
interface Route {
  readonly context: LiveSensorContext<ServerParams>;
  readonly origins: readonly string[];
  /** A `block` queue is full. */
  isBlocked: boolean;
  isClosed: boolean;
}

function respond(response: ServerResponse, status: number, text: string): void {
  const body = Buffer.from(`${text}\n`);
  const headers = {
    // Without it the answer would be in chunks, which small devices cannot read.
    "content-length": body.length,
    "content-type": "text/plain; charset=utf-8",
    "cache-control": "no-store",
    "x-content-type-options": "nosniff",
  };
  response.writeHead(status, headers).end(body);
}

/** How closely a node's `path` fits, or 0 if it does not. */
function fitOf(wanted: string | undefined, path: string): number {
  // A browser asks for its icon unbidden.
  if (wanted === undefined) return path === "/favicon.ico" ? 0 : 1;
  if (wanted.endsWith("/*")) return path.startsWith(wanted.slice(0, -1)) ? wanted.length : 0;
  return wanted.replace(/\/$/, "") === path.replace(/\/$/, "") ? Infinity : 0;
}

/** Many devices can set a URL, or a user and a password, and no header. */
function bearsToken({ headers }: IncomingMessage, query: URLSearchParams, token: string): boolean {
  const [, scheme = "", credentials = ""] = /^(\w+) +(.*)$/.exec(headers.authorization ?? "") ?? [];
  const inHeader = /^basic$/i.test(scheme)
    ? Buffer.from(credentials, "base64")
        .toString()
        .replace(/^[^:]*:/, "")
    : credentials;
  return isToken(inHeader, token) || isToken(query.get("token"), token);
}

/** Throws a `Refusal` unless the caller may reach this node. */
function admit(request: IncomingMessage, query: URLSearchParams, { context, origins }: Route): void {
  const { host, token } = context.params;
  if (token !== undefined) {
    if (bearsToken(request, query, token)) return;
    throw new Refusal(401, "unauthorized", "the token is missing or wrong");
  }
  const { origin, "sec-fetch-site": site = "none" } = request.headers;
  // A picture or a link on any page makes a request with no `Origin`.
  const isFromPage = origin === undefined && site !== "none" && site !== "same-origin";
  const refusal = isFromPage
    ? "other pages may not link to it"
    : refusalOf(request.headers, host, origins, { hasOrigins: true });
  if (refusal) throw new Refusal(403, "unauthorized", refusal);
}

function decodePath(path: string): string {
  try {
    return decodeURI(path);
  } catch {
    return path;
  }
}

async function handle(
  route: Route,
  url: URL,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { context } = route;
  const { method = "", headers } = request;
  const { token, maxBytes } = context.params;
  if (route.origins.includes(headers.origin ?? "")) {
    response.setHeader("access-control-allow-origin", headers.origin as string);
    response.setHeader("access-control-allow-methods", EMITTED_METHODS.join(", "));
    response.setHeader("access-control-allow-headers", "authorization, content-type");
  }
  // A browser's question before a request bears no token.
  if (method === "OPTIONS") return void response.writeHead(204).end();
  admit(request, url.searchParams, route);
  if (method === "HEAD") return respond(response, 200, "");
  if (!EMITTED_METHODS.includes(method)) throw new Refusal(405, "unreadable", `${method} is not accepted`);
  if (route.isBlocked) throw new Refusal(503, "blocked", "the workflow is busy");
  if (!/^(?:identity)?$/i.test(headers["content-encoding"] ?? ""))
    throw new Refusal(415, "unreadable", "a compressed body is not accepted");
  const query = parseForm(url.search);
  if (token !== undefined) delete query.token;
  const collecting = collectBody(request, maxBytes);
  if (headers.expect && !(Number(headers["content-length"]) > maxBytes)) response.writeContinue();
  const body = parseBody(await collecting, headers["content-type"]);
  if (route.isClosed) throw new Refusal(503, "stopped", "the workflow has stopped");
  if (!context.emit({ method, path: decodePath(url.pathname), query, body })) {
    route.isBlocked = true;
    void context.ready().then(() => {
      route.isBlocked = false;
    });
  }
  respond(response, 200, "OK");
}

function refuse(request: IncomingMessage, response: ServerResponse, status: number, message: string): void {
  if (status === 401) response.setHeader("www-authenticate", "Bearer, Basic realm=tutti");
  if (status === 405) response.setHeader("allow", EMITTED_METHODS.join(", "));
  if (status === 503) response.setHeader("retry-after", "1");
  respond(response, status, `Refused: ${message}.`);
  request.resume();
  setTimeout(() => request.complete || request.destroy(), LINGER_MS).unref();
}

/** Node would refuse these by itself, and nobody would learn why a device is not heard. */
function refuseMalformed(
  routes: ReadonlySet<Route>,
  { code = "" }: NodeJS.ErrnoException,
  socket: Duplex,
): void {
  const [status, reason, cause] = MALFORMED[code] ?? [400, "unreadable", "it is not plain HTTP"];
  // A request that has reached a node is counted there, and a browser opens connections that it never uses.
  const isRequest = (code.startsWith("HPE_") || code in MALFORMED) && (socket as Socket).bytesRead > 0;
  const response = answering.get(socket);
  if (isRequest && !response) [...routes][0]?.context.drop(reason, `refused a request: ${cause}`);
  if (isRequest && !response?.headersSent)
    socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\n\r\n`);
  socket.destroy();
}

/** Answers each request on behalf of the node whose path fits it best. */
function dispatch(routes: ReadonlySet<Route>, request: IncomingMessage, response: ServerResponse): void {
  const { socket } = request;
  const caller = socket.remoteAddress ?? "a caller";
  answering.set(socket, response);
  response.once("finish", () => request.complete && answering.delete(socket));
  const url = URL.parse(
    `http://host${request.url?.replace(/^https?:\/\/[^/]*/i, "").replace(/^(?!\/)/, "/")}`,
  );
  const path = decodePath(url?.pathname ?? "");
  const fit = ({ context }: Route): number => fitOf(context.params.path, path);
  const route = [...routes].reduce<Route | undefined>(
    (best, each) => (fit(each) > (best ? fit(best) : 0) ? each : best),
    undefined,
  );
  if (!url || !route) {
    if (path !== "/favicon.ico") [...routes][0]?.context.warn(`no node has the path ${path.slice(0, 100)}`);
    refuse(request, response, 404, "nothing is at this path");
    return;
  }
  handle(route, url, request, response).catch((error) => {
    const { status, reason } = error instanceof Refusal ? error : { status: 400, reason: "unreadable" };
    route.context.drop(reason, `refused a request from ${caller}: ${messageOf(error)}`);
    refuse(request, response, status, messageOf(error));
  });
}

interface OpenPort {
  readonly authority: string;
  readonly routes: ReadonlySet<Route>;
  close(): Promise<void>;
}

export function createRouter(routes: ReadonlySet<Route>): Server {
  const onRequest = (request: IncomingMessage, response: ServerResponse): void =>
    dispatch(routes, request, response);
  // A caller that asks before it sends a body is refused before it does. Small devices may name no host.
  return createServer({ ...PATIENCE, requireHostHeader: false }, onRequest)
    .on("checkContinue", onRequest)
    .on("clientError", (error, socket) => refuseMalformed(routes, error, socket));
}

async function openPort(host: string, port: number, routes: ReadonlySet<Route>): Promise<OpenPort> {
  const server = createRouter(routes);
  return {
    routes,
    authority: await startListening(server, host, port, (message) => [...routes][0]?.context.warn(message)),
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

const ports = new Sharing<Route, OpenPort>();

export async function serve(port: number, context: LiveSensorContext<ServerParams>): Promise<void> {
  const { host, path } = context.params;
  const origins = allowedOrigins(context.params.origins);
  const route: Route = { context, origins, isBlocked: false, isClosed: false };
  const key = port === 0 ? undefined : `${host} ${port}`;
  const { resource, leave } = await ports.join(key, route, (routes) => openPort(host, port, routes));
  context.onClose(() => {
    route.isClosed = true;
    return leave();
  });
  const twin = [...resource.routes].find((other) => other.context.params.path === path)?.context;
  if (twin && twin !== context)
    context.warn(`"${twin.node}" has the same port and path, and gets all its requests`);
  context.note(`listening on http://${resource.authority}${path ?? "/"} (${reachOf(host)})`);
}
