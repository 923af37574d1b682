import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { NodeContext } from "../../core/context.ts";
import { FaultError, messageOf } from "../../core/errors.ts";
import { isRecord } from "../../core/value-path.ts";
import { causeOf } from "../cause.ts";
import { inJsonForm } from "../json.ts";
import { encodePayload } from "../payload.ts";
import { type Answer, Client, type ClientParams, describeAnswer, isSuccess, type Request } from "./client.ts";
import { fillHeader, fillUrl, withPlaceholders } from "./template.ts";

const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 30_000;
/** A server that asks for a longer pause has the values of that time counted as lost, and not queued. */
const LONGEST_RETRY_AFTER_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;

export interface SenderParams extends ClientParams {
  readonly url: string;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly send: "json" | "text" | "form" | "nothing";
  readonly retries: number;
}

function formOf(value: unknown): string {
  if (!isRecord(value)) throw new Error("a form is made from a record");
  return new URLSearchParams(
    Object.entries(value).map(([name, member]): [string, string] => [name, String(encodePayload(member))]),
  ).toString();
}

/** The body's type, and the body. */
function contentOf(value: unknown, { send, method }: SenderParams): [string, string | Buffer] | undefined {
  if (send === "nothing" || method === "GET") return undefined;
  if (send === "json") return ["application/json", JSON.stringify(value, inJsonForm) ?? "null"];
  if (send === "form") return ["application/x-www-form-urlencoded", formOf(value)];
  const payload = encodePayload(value);
  return [typeof payload === "string" ? "text/plain; charset=utf-8" : "application/octet-stream", payload];
}

function requestFor(value: unknown, key: string | undefined, params: SenderParams): Request {
  const [type, body] = contentOf(value, params) ?? [];
  const headers = {
    ...(type && { "Content-Type": type }),
    // The same for each try, so that a server can tell a repeat from a new value.
    "Idempotency-Key": `"${randomUUID()}"`,
    ...Object.fromEntries(
      Object.entries(params.headers).map(([name, text]) => [name, fillHeader(text, value, key)]),
    ),
  };
  return {
    url: fillUrl(params.url, value, key),
    method: params.method,
    headers,
    body: body === undefined ? undefined : Buffer.from(body),
  };
}

function mayPass({ status }: Answer): boolean {
  return status >= 500 || status === 408 || status === 429;
}

/** The last try's answer, if it had one, and what went wrong. */
interface Outcome {
  readonly answer?: Answer;
  readonly trouble?: string;
  /** Whether trying again might help. */
  readonly mayPass: boolean;
}

export class Sender {
  private readonly context: NodeContext<SenderParams>;
  private readonly origin: string;
  private readonly client: Client;
  private readonly closing = new AbortController();
  /** By `performance.now()`: when the server said that it may be called again. */
  private pausedUntil = 0;
  /** When a value last used up its tries, until one gets through. */
  private gaveUpAt: number | undefined;

  constructor(context: NodeContext<SenderParams>) {
    this.context = context;
    this.origin = new URL(withPlaceholders(context.params.url, "x")).origin;
    this.client = new Client(this.origin, context.params);
  }

  /** `ageMs` is how long ago the value entered the workflow. */
  async send(value: unknown, key: string | undefined, ageMs: number): Promise<unknown> {
    const { context, origin } = this;
    let request: Request;
    try {
      request = requestFor(value, key, context.params);
    } catch (error) {
      return context.drop("unsendable", `cannot make a request of a value: ${messageOf(error)}`);
    }
    // A value that queued behind one that failed has waited out those tries already. So a backlog does not grow.
    const hasWaited = context.live && performance.now() - ageMs < (this.gaveUpAt ?? 0);
    const { answer, trouble, mayPass } = await this.deliver(request, hasWaited ? 0 : context.params.retries);
    if (this.closing.signal.aborted) return undefined;
    this.gaveUpAt = mayPass ? performance.now() : undefined;
    context.setStatus(mayPass ? "offline" : undefined);
    const message = `cannot send to ${origin}: ${trouble}`;
    if (!answer && !context.live) context.fail(new FaultError("connection-failed", message));
    else if (trouble) context.drop(answer ? "refused" : "unreachable", message);
    if (answer?.problem) context.warn(`left out an answer's body from ${origin}: ${answer.problem}`);
    return answer && { status: answer.status, body: answer.body };
  }

  close(): void {
    this.closing.abort();
    this.client.close();
  }

  private async deliver(request: Request, retries: number): Promise<Outcome> {
    const { signal } = this.closing;
    let outcome: Outcome = { trouble: "it has asked for a pause", mayPass: true };
    for (let tries = 0; tries <= retries && outcome.mayPass; tries++) {
      const pauseMs = this.pausedUntil - performance.now();
      if (pauseMs > LONGEST_RETRY_AFTER_MS) break;
      if (tries > 0) this.context.warn(`trying ${this.origin} again: ${outcome.trouble}`);
      const waitMs = Math.max(
        pauseMs,
        tries === 0 ? 0 : Math.min(FIRST_WAIT_MS * 2 ** (tries - 1), LONGEST_WAIT_MS),
      );
      if (waitMs > 0) await sleep(Math.ceil(waitMs), undefined, { signal }).catch(() => {});
      if (signal.aborted) break;
      outcome = await this.tryOnce(request);
    }
    return outcome;
  }

  private async tryOnce(request: Request): Promise<Outcome> {
    try {
      const answer = await this.client.send(request);
      if (isSuccess(answer)) return { answer, mayPass: false };
      if (mayPass(answer))
        this.pausedUntil = performance.now() + Math.min(answer.retryAfterMs ?? 0, LONGEST_PAUSE_MS);
      return { answer, trouble: describeAnswer(answer, request.url), mayPass: mayPass(answer) };
    } catch (error) {
      return { trouble: causeOf(error), mayPass: true };
    }
  }
}
