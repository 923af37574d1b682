import type { Batch, LiveSensorContext, SensorContext } from "../../../core/context.ts";
import { FaultError, MistakeError, messageOf } from "../../../core/errors.ts";
import { emitRows } from "../live-rows.ts";
import type { RowParams } from "../row-params.ts";
import { LogFile } from "./input/log-file.ts";
import { inputName, openStream } from "./input/open.ts";
import { readRecorded } from "./recorded.ts";
import { RecordedLog } from "./recorded-log.ts";
import { reporterFor } from "./reporter.ts";
import { settingsOf } from "./settings.ts";

function explained(error: unknown, file: string): unknown {
  if (error instanceof MistakeError || !(error as NodeJS.ErrnoException).syscall) return error;
  return new FaultError("input-failed", `Reading ${file} failed: ${messageOf(error)}`, { cause: error });
}

export async function* readLog(
  paths: readonly string[],
  context: SensorContext<RowParams>,
): AsyncGenerator<Batch> {
  const settings = settingsOf(context.params);
  const reporter = reporterFor(context);
  const files = paths.map((path) => new LogFile(path, settings));
  const log = new RecordedLog(files, settings, reporter);
  const isClosed = (): boolean => files.some((file) => file.isClosed);
  const close = async (): Promise<void> => void (await Promise.all(files.map((file) => file.close())));
  context.onClose(close);
  try {
    for (const file of files) await file.open(reporter.note);
    if (!isClosed()) yield* readRecorded(log, reporter);
  } catch (error) {
    if (!isClosed()) throw explained(error, log.name);
  } finally {
    await close();
  }
}

export function listenToLog(path: string, context: LiveSensorContext<RowParams>): void {
  const name = inputName(path);
  const chunks = openStream(path);
  const stopping = new AbortController();
  const { signal } = stopping;
  context.onClose(() => {
    stopping.abort();
    chunks.destroy();
  });
  emitRows({ name, chunks, signal }, context.params, context).then(
    () => signal.aborted || context.end(),
    (error) => signal.aborted || context.fail(explained(error, name)),
  );
}
