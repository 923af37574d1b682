import * as http from "node:http";
import * as https from "node:https";
import { messageOf } from "../../core/errors.ts";
import { formatDuration, type Micros } from "../../core/time.ts";
import { readPem } from "../pem.ts";
import { timerMs } from "../timer-span.ts";
import { collectBody, parseBody } from "./body.ts";

const MOST_REDIRECTS = 5;
/** Under the 5 s after which many servers close an idle connection. */
const IDLE_MS = 2_000;

export interface ClientParams {
  readonly token: string | undefined;
  readonly ca: string | undefined;
  readonly timeout: Micros;
  readonly maxBytes: number;
}

export interface Request {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer;
}

export interface Answer {
  readonly status: number;
  readonly body: unknown;
  /** Why the body is missing, where it was too large or nested too deep. */
  readonly problem?: string;
  readonly retryAfterMs: number | undefined;
  readonly location: string | undefined;
}

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

/** In words. A URL's path and query often hold its secret, as a webhook's do, so messages name only the server. */
export function describeAnswer({ status, location }: Answer, url: URL): string {
  const elsewhere = location && URL.parse(location, url.href)?.origin;
  return `it answered ${status} ${http.STATUS_CODES[status] ?? ""}${elsewhere ? `, to ${elsewhere}` : ""}`.trim();
}

function retryAfterMs(header: string | undefined): number | undefined {
  const ms = /^\d+(?:\.\d+)?$/.test(header ?? "")
    ? Number(header) * 1_000
    : Date.parse(header ?? "") - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

async function bodyOf(
  response: http.IncomingMessage,
  maxBytes: number,
): Promise<Pick<Answer, "body" | "problem">> {
  let bytes: Buffer | undefined;
  try {
    bytes = await collectBody(response, maxBytes);
    // An answer that is not the JSON it claims to be is still an answer.
    return { body: parseBody(bytes, response.headers["content-type"]?.replace(/^[^;]*json/i, "text/plain")) };
  } catch (error) {
    if (!bytes && response.errored) throw error;
    response.destroy();
    return { body: null, problem: messageOf(error) };
  }
}

/** Makes one node's requests to one server. */
export class Client {
  private readonly params: ClientParams;
  private readonly protocol: typeof http | typeof https;
  private readonly agent: http.Agent;

  constructor(origin: string, params: ClientParams) {
    this.params = params;
    this.protocol = origin.startsWith("https:") ? https : http;
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: IDLE_MS, ca: readPem(params.ca) });
  }

  /** Throws if no whole answer comes in time. It follows a redirect only within the server, which is all it was granted. */
  async send(request: Request): Promise<Answer> {
    const deadline = AbortSignal.timeout(Math.ceil(timerMs(this.params.timeout)));
    try {
      for (let next = request, redirects = 0; ; redirects++) {
        const answer = await this.exchange(next, deadline);
        const url = answer.location === undefined ? null : URL.parse(answer.location, next.url.href);
        const { status } = answer;
        const follows =
          [303, 307, 308].includes(status) || (next.method === "GET" && [301, 302].includes(status));
        if (!follows || url?.origin !== request.url.origin || redirects === MOST_REDIRECTS) return answer;
        next = status === 303 ? { url, method: "GET", headers: next.headers } : { ...next, url };
      }
    } catch (error) {
      throw deadline.aborted ? new Error(`no answer in ${formatDuration(this.params.timeout)}`) : error;
    }
  }

  /** Breaks off what is under way. */
  close(): void {
    this.agent.destroy();
  }

  private async exchange({ url, method, headers, body }: Request, signal: AbortSignal): Promise<Answer> {
    const { token, maxBytes } = this.params;
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const request = this.protocol
        .request(url, { method, agent: this.agent, signal }, resolve)
        .on("error", reject);
      request.on("close", () => reject(new Error("it closed the connection")));
      request.setHeader("User-Agent", "tutti");
      if (token !== undefined) request.setHeader("Authorization", `Bearer ${token}`);
      // Node sends each character of a header as one byte, so text goes as its UTF-8 bytes.
      for (const [name, text] of Object.entries(headers))
        request.setHeader(name, Buffer.from(text).toString("latin1"));
      if (body) request.setHeader("Content-Length", body.length);
      request.end(body);
    });
    const status = response.statusCode ?? 0;
    const location = status >= 300 && status < 400 ? response.headers.location : undefined;
    return {
      status,
      location,
      retryAfterMs: retryAfterMs(response.headers["retry-after"]),
      ...(await bodyOf(response, maxBytes)),
    };
  }
}
