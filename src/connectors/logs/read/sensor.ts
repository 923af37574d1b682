import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Batch, LiveSensorContext, SensorContext } from "../../../core/context.ts";
import { FaultError, MistakeError, messageOf } from "../../../core/errors.ts";
import type { LogSettings } from "./detect.ts";
import { inputName, openStream } from "./input.ts";
import { LiveReader } from "./live.ts";
import { LogFile } from "./log-file.ts";
import { type Reporter, readRecorded } from "./recorded.ts";

/** A burst of live rows goes in by this many, so that writes and timers get their turn and no queue overflows. */
const ROWS_PER_TURN = 256;

function reporterFor(context: SensorContext<unknown>, file: string): Reporter {
  return {
    note: (message) => context.note(message),
    unreadable: (line, problem) => context.drop("unreadable", `${file}:${line}: ${problem}`),
  };
}

function explained(error: unknown, file: string): unknown {
  if (error instanceof MistakeError || !(error as NodeJS.ErrnoException).syscall) return error;
  return new FaultError("input-failed", `Reading ${file} failed: ${messageOf(error)}`, { cause: error });
}

export async function* readLog(
  path: string,
  settings: LogSettings,
  context: SensorContext<unknown>,
): AsyncGenerator<Batch> {
  const file = new LogFile(path);
  const reporter = reporterFor(context, file.name);
  context.onClose(() => file.close());
  try {
    await file.open(reporter.note);
    if (!file.isClosed) yield* readRecorded(file, settings, reporter);
  } catch (error) {
    if (!file.isClosed) throw explained(error, file.name);
  } finally {
    await file.close();
  }
}

async function* chunksThenEnd(stream: Readable): AsyncGenerator<Uint8Array | undefined> {
  yield* stream;
  yield undefined;
}

export function listenToLog(path: string, settings: LogSettings, context: LiveSensorContext<unknown>): void {
  const file = inputName(path);
  const reader = new LiveReader(file, settings, reporterFor(context, file));
  const stream = openStream(path);
  let isStopped = false;
  context.onClose(() => {
    isStopped = true;
    stream.destroy();
  });
  const pump = async (): Promise<void> => {
    for await (const chunk of chunksThenEnd(stream)) {
      for (const [row, { time, value }] of (await reader.take(chunk)).entries()) {
        if (row % ROWS_PER_TURN === ROWS_PER_TURN - 1) await nextTurn();
        if (isStopped) return;
        if (!context.emit(value, time)) await context.ready();
      }
    }
    if (!isStopped) context.end();
  };
  pump().catch((error) => {
    if (!isStopped) context.fail(explained(error, file));
  });
}
