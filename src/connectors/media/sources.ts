import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Batch, LiveSensorContext, SensorContext } from "../../core/context.ts";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { formatDuration, MILLISECOND } from "../../core/time.ts";
import { type Address, parseAddress } from "./address.ts";
import { Backlog } from "./backlog.ts";
import { Decoder, STALLED, type Timeouts } from "./decoder.ts";
import type { Decoding } from "./decodings.ts";
import { NO_FFMPEG } from "./ffmpeg.ts";

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 10_000];

interface SourceParams extends Timeouts {
  readonly url: string;
}

/** Changes a value on its way out, or holds it back with `undefined`. */
export type Finish<Value> = (value: Value) => Value | undefined;

function unreadable(url: string, reason: string): MistakeError {
  return new MistakeError({
    message: `It cannot be read: ${reason}`,
    hint: "Check the node's url, and that ffmpeg can play it.",
    location: { file: hidePasswords(url) },
  });
}

/** A source that is not tried again is a mistake in the input, unless the world was at fault. */
function finalError(url: string, error: unknown): Error {
  if (!(error instanceof FaultError)) return unreadable(url, messageOf(error));
  return error.code === STALLED
    ? new FaultError(STALLED, `${hidePasswords(url)} has stalled: ${error.message}`)
    : error;
}

async function checkedAddress(url: string): Promise<Address> {
  const address = parseAddress(url);
  if (address.kind !== "file") return address;
  const found = await stat(address.path).catch((error: NodeJS.ErrnoException) => {
    throw unreadable(url, error.code === "ENOENT" ? "there is no such file" : error.message);
  });
  if (found.isDirectory()) throw unreadable(url, "it is a folder");
  if (found.isFile() && found.size === 0) throw unreadable(url, "it is empty");
  return address;
}

export async function* readSource<Value>(
  context: SensorContext<SourceParams>,
  decoding: Decoding<Value>,
  finish: Finish<Value>,
): AsyncGenerator<Batch> {
  const { url } = context.params;
  const decoder = new Decoder(await checkedAddress(url), decoding, context.params, false);
  context.onClose(() => decoder.close());
  try {
    for (let next = await decoder.next(); next; next = await decoder.next()) {
      const value = finish(next.value);
      if (value !== undefined) yield { times: [next.time], values: [value] };
    }
    const complaint = decoder.complaint();
    if (complaint)
      context.warn(`${hidePasswords(url)} is damaged or cut short, so parts may be missing: ${complaint}`);
  } catch (error) {
    throw finalError(url, error);
  } finally {
    await decoder.close();
  }
}

/** Returns once ffmpeg is on its way. A device or a stream that fails is opened again, ever more slowly. */
export async function listenToSource<Value>(
  context: LiveSensorContext<SourceParams>,
  decoding: Decoding<Value>,
  finish: Finish<Value>,
): Promise<void> {
  const { url } = context.params;
  const shown = hidePasswords(url);
  const address = await checkedAddress(url);
  const canReturn = address.kind === "device" || address.kind === "stream";
  const stopping = new AbortController();
  let decoder: Decoder<Value> | undefined;
  let pauseMs = FIRST_PAUSE_MS;

  async function relay(from: Decoder<Value>): Promise<void> {
    const backlog = new Backlog();
    let startedAt: number | undefined;
    for (let next = await from.next(); next && !stopping.signal.aborted; next = await from.next()) {
      if (startedAt === undefined) context.setStatus();
      startedAt ??= performance.now();
      // One that fails again soon after each start has not recovered.
      if (performance.now() - startedAt > LONGEST_PAUSE_MS) pauseMs = FIRST_PAUSE_MS;
      if (backlog.isBehind(next.time)) {
        context.drop(
          "behind",
          `The workflow is slower than ${shown}, so some of its ${decoding.medium} is skipped.`,
        );
        continue;
      }
      const value = finish(next.value);
      if (value !== undefined && !context.emit(value)) await context.ready();
    }
  }

  async function keepOpen(): Promise<void> {
    while (!stopping.signal.aborted) {
      decoder = new Decoder(address, decoding, context.params, true);
      const failure = await relay(decoder).catch((error: Error) => error);
      await decoder.close();
      if (stopping.signal.aborted) return;
      const code = failure instanceof FaultError ? failure.code : undefined;
      if (failure && (!canReturn || code === NO_FFMPEG)) throw finalError(url, failure);
      if (!canReturn) return context.end();
      const status = code === STALLED ? "stale" : "offline";
      context.setStatus(status);
      context.warn(
        `${shown} is ${status}: ${failure?.message ?? "it ended"}. Trying again in ${formatDuration(pauseMs * MILLISECOND)}.`,
      );
      await sleep(pauseMs, undefined, { signal: stopping.signal }).catch(() => {});
      pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * pauseMs);
    }
  }

  context.onClose(() => {
    stopping.abort();
    return decoder?.close();
  });
  keepOpen().catch((error) => context.fail(error));
}
