import type { Cancel } from "../../core/clock.ts";
import type { LiveSensorContext } from "../../core/context.ts";
import { MILLISECOND, type Micros, SECOND } from "../../core/time.ts";
import { causeOf } from "../cause.ts";
import { Client, type ClientParams, describeAnswer, isSuccess } from "./client.ts";

const FIRST_RETRY = SECOND;
const LONGEST_RETRY_AFTER = 3_600 * SECOND;

export interface PollerParams extends ClientParams {
  readonly every: Micros;
  readonly headers: Readonly<Record<string, string>>;
}

/** Asks at once, and then at a steady pace, but never while the last question is open. */
export function poll(address: string, context: LiveSensorContext<PollerParams>): void {
  const { clock, params } = context;
  const { every, headers } = params;
  const url = new URL(address);
  const client = new Client(url.origin, params);
  let failures = 0;
  let isClosed = false;
  let cancel: Cancel;

  /** Gives how long to wait before the next try. */
  function noteFailure(reason: string, trouble: string, isPassing: boolean): Micros {
    context.drop(reason, `cannot read ${url.origin}: ${trouble}`);
    context.setStatus("offline");
    failures++;
    // An hourly forecast should not be an hour late for one lost packet.
    return isPassing ? Math.min(every, FIRST_RETRY * 2 ** (failures - 1)) : every;
  }

  /** Gives the time of the next question. */
  async function ask(due: Micros): Promise<Micros> {
    const answer = await client.send({ url, method: "GET", headers }).catch(causeOf);
    if (isClosed) return due;
    if (typeof answer === "string") return clock.now() + noteFailure("unreachable", answer, true);
    const { status, body, problem, retryAfterMs = 0 } = answer;
    if (!isSuccess(answer)) {
      const wait = noteFailure("refused", describeAnswer(answer, url), status >= 500);
      return (
        clock.now() + Math.max(wait, Math.min(Math.ceil(retryAfterMs * MILLISECOND), LONGEST_RETRY_AFTER))
      );
    }
    if (problem) return clock.now() + noteFailure("unreadable", problem, false);
    if (failures > 0) context.note(`back on ${url.origin}`);
    failures = 0;
    context.setStatus();
    if (!context.emit({ status, body })) await context.ready();
    return Math.max(due + every, clock.now());
  }

  function askAt(due: Micros): void {
    if (!isClosed) cancel = clock.at(due, () => void ask(due).then(askAt, context.fail));
  }

  askAt(clock.now());
  context.onClose(() => {
    isClosed = true;
    cancel();
    client.close();
  });
}
