import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import type { WebSocket } from "ws";
import type { NodeContext } from "../../core/context.ts";
import { type Listener, listen, respond } from "./listener.ts";

/** A viewer only ever asks for the next update. */
const MOST_VIEWER_BYTES = 64;

/** A page's files, by path. */
export type PageFiles = ReadonlyMap<
  string,
  { readonly type: string; readonly text: string; readonly headers?: OutgoingHttpHeaders }
>;

export function pathOf(request: IncomingMessage): string {
  return request.url?.split("?")[0] ?? "";
}

export function respondWithFile(files: PageFiles, request: IncomingMessage, response: ServerResponse): void {
  const file = files.get(pathOf(request));
  if (file) respond(response, 200, file.text, file.type, file.headers);
  else respond(response, 404, "Not found.\n");
}

/** Serves a page that only shows things, and hands over each browser's socket. */
export function serveViewers(
  context: NodeContext<{ readonly host: string; readonly port: number }>,
  files: PageFiles,
  onSocket: (socket: WebSocket) => void,
): Promise<Listener> {
  return listen({
    host: context.params.host,
    port: context.params.port,
    maxMessageBytes: MOST_VIEWER_BYTES,
    onTrouble: (message) => context.warn(message),
    onRequest: (request, response) => respondWithFile(files, request, response),
    onSocket,
  });
}
