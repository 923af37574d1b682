import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Batch, LiveSensorContext, SensorContext } from "../../core/context.ts";
import { FaultError, MistakeError, messageOf } from "../../core/errors.ts";
import { hidePasswords } from "../../core/redact.ts";
import { formatDuration, MILLISECOND, type Micros } from "../../core/time.ts";
import { timerMs } from "../timer-span.ts";
import { type Address, parseAddress } from "./address.ts";
import { Backlog } from "./backlog.ts";
import { Decoder, STALLED, type Timeouts } from "./decoder.ts";
import type { Decoding } from "./decodings.ts";
import { modeAfterRefusal, modeOptions } from "./device-modes.ts";
import { NO_FFMPEG } from "./ffmpeg.ts";
import { inputOf, isStored } from "./input.ts";

const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [250, 10_000];

interface SourceParams extends Timeouts {
  readonly url: string;
  readonly loop: boolean;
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
  const reading = { isLive: false, loop: false, mode: decoding.mode };
  const input = await inputOf(await checkedAddress(url), decoding.medium, reading).catch((error) => {
    throw finalError(url, error);
  });
  const decoder = new Decoder(input, decoding, context.params);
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
  const { url, loop } = context.params;
  const shown = hidePasswords(url);
  const address = await checkedAddress(url);
  const canReturn = address.kind === "device" || address.kind === "stream";
  const stopping = new AbortController();
  let decoder: Decoder<Value> | undefined;
  let pauseMs = FIRST_PAUSE_MS;
  let { mode } = decoding;
  const pause = (ms: number): Promise<void> =>
    sleep(ms, undefined, { signal: stopping.signal }).catch(() => {});

  async function relay(from: Decoder<Value>): Promise<void> {
    const backlog = new Backlog();
    const isPaced = isStored(address);
    let first: { readonly atMs: number; readonly time: Micros } | undefined;
    for (let next = await from.next(); next; next = await from.next()) {
      if (!first) context.setStatus();
      first ??= { atMs: performance.now(), time: next.time };
      const playedMs = performance.now() - first.atMs;
      // One that fails again soon after each start has not recovered.
      if (playedMs > LONGEST_PAUSE_MS) pauseMs = FIRST_PAUSE_MS;
      // ffmpeg's own pacing runs ahead at the start, by an amount that depends on its version.
      const early = next.time - first.time - playedMs * MILLISECOND;
      if (isPaced && early > 0) await pause(timerMs(early));
      if (stopping.signal.aborted) return;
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

  /** Says whether the device has refused its mode, and another is worth trying. */
  function changeMode(complaints: string): boolean {
    const other = address.kind === "device" && modeAfterRefusal(complaints, decoding.mode);
    if (!other || String(modeOptions(other)) === String(modeOptions(mode))) return false;
    mode = other;
    const name = other.fps
      ? `${other.width}x${other.height} at ${+other.fps.toFixed(2)} frames a second`
      : "its usual one";
    context.note(`${shown} does not have the mode that was asked for, and is opened in ${name}`);
    return true;
  }

  async function keepOpen(): Promise<void> {
    while (!stopping.signal.aborted) {
      const input = await inputOf(address, decoding.medium, { isLive: true, loop, mode });
      if (stopping.signal.aborted) return;
      decoder = new Decoder(input, decoding, context.params);
      const failure = await relay(decoder).catch((error: Error) => error);
      await decoder.close();
      if (stopping.signal.aborted) return;
      // ffmpeg cannot go back to the start of every format.
      if (loop && decoder.hasGiven) continue;
      const code = failure instanceof FaultError ? failure.code : undefined;
      if (failure && (!canReturn || code === NO_FFMPEG)) throw finalError(url, failure);
      if (!canReturn) return context.end();
      if (failure && changeMode(decoder.complaints)) {
        await pause(FIRST_PAUSE_MS);
        continue;
      }
      const status = code === STALLED ? "stale" : "offline";
      context.setStatus(status);
      context.warn(
        `${shown} is ${status}: ${failure?.message ?? "it ended"}. Trying again in ${formatDuration(pauseMs * MILLISECOND)}.`,
      );
      await pause(pauseMs);
      pauseMs = Math.min(LONGEST_PAUSE_MS, 2 * pauseMs);
    }
  }

  context.onClose(() => {
    stopping.abort();
    return decoder?.close();
  });
  keepOpen().catch((error) => context.fail(error));
}
