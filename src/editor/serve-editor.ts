import { randomBytes, timingSafeEqual } from "node:crypto";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { listen, respond } from "../connectors/web/listener.ts";
import { LIMITS } from "../workflow/limits.ts";
import type { EditorSession } from "./editor-session.ts";
import type { MeshWatch } from "./mesh/mesh-watch.ts";
import { answerVitals, type Vitals } from "./metrics.ts";
import type { Rehearsals } from "./rehearsals.ts";
import { Viewer } from "./viewer.ts";

/** By path, the built page's files. They hold nothing of the user's, and so need no token. */
const PAGE_FILES = [
  ["/", "index.html", "text/html"],
  ["/main.js", "main.js", "text/javascript"],
  ["/main.css", "main.css", "text/css"],
  ["/icon.svg", "icon.svg", "image/svg+xml"],
] as const;

interface EditorOptions {
  readonly session: EditorSession;
  readonly mesh?: MeshWatch;
  readonly rehearsals: Rehearsals;
  readonly port: number;
  vitals(): Vitals;
}

export interface Editor {
  /** With the token. */
  readonly url: string;
  close(): Promise<void>;
}

function urlOf({ url = "" }: IncomingMessage): URL {
  return URL.parse(url, "http://editor") ?? new URL("http://editor/unreadable");
}

export async function serveEditor({
  session,
  mesh,
  rehearsals,
  port,
  vitals,
}: EditorOptions): Promise<Editor> {
  const token = randomBytes(24).toString("base64url");
  const hasToken = (request: IncomingMessage): boolean => {
    const given = Buffer.from(urlOf(request).searchParams.get("token") ?? "");
    return given.length === token.length && timingSafeEqual(given, Buffer.from(token));
  };
  // The text editor adds a style sheet of its own, which the page's policy admits by this.
  const nonce = randomBytes(16).toString("hex");
  const policy = `default-src 'self'; style-src 'self' 'nonce-${nonce}'; img-src 'self' data:; frame-ancestors 'none'`;
  const files = new Map<string, { body: string; type: string }>(
    PAGE_FILES.map(([path, name, type]) => [
      path,
      { body: readFileSync(new URL(`web/${name}`, import.meta.url), "utf8"), type },
    ]),
  );
  const listener = await listen({
    host: "127.0.0.1",
    port,
    maxMessageBytes: 4 * LIMITS.fileBytes,
    admits: (request) => urlOf(request).pathname === "/api/socket" && hasToken(request),
    onSocket: (socket) => new Viewer(socket, session, mesh, rehearsals),
    onRequest(request, response) {
      const path = urlOf(request).pathname;
      const file = files.get(path);
      if (file) {
        const body = path === "/" ? file.body.replace("STYLE_NONCE", nonce) : file.body;
        respond(response, 200, body, file.type, { "content-security-policy": policy });
      } else if (!/^\/api(?:\/|$)/.test(path)) answerVitals(path, response, vitals);
      else if (!hasToken(request))
        respond(response, 401, "Open the address that tutti printed, token and all.\n");
      // A browser does not say why a socket was refused, so the page asks here.
      else if (path === "/api/token") respond(response, 200, "The token is right.\n");
      else respond(response, 404, "There is nothing here.\n");
    },
    onTrouble: (message) => session.runner.say("warning", `The editor ${message}.`),
  });
  return { url: `http://${listener.authority}/?token=${token}`, close: () => listener.close() };
}
