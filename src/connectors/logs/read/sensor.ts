import type { Batch, LiveSensorContext, SensorContext } from "../../../core/context.ts";
import { FaultError, MistakeError, messageOf } from "../../../core/errors.ts";
import { emitRows } from "../live-rows.ts";
import type { RowParams } from "../row-params.ts";
import type { LogSettings } from "./detect.ts";
import { inputName, openStream } from "./input.ts";
import { LogFile } from "./log-file.ts";
import { readRecorded } from "./recorded.ts";
import { reporterFor } from "./reporter.ts";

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

export function listenToLog(path: string, params: RowParams, context: LiveSensorContext<unknown>): void {
  const name = inputName(path);
  const chunks = openStream(path);
  const stopping = new AbortController();
  const { signal } = stopping;
  context.onClose(() => {
    stopping.abort();
    chunks.destroy();
  });
  emitRows({ name, chunks, signal }, params, context).then(
    () => signal.aborted || context.end(),
    (error) => signal.aborted || context.fail(explained(error, name)),
  );
}
