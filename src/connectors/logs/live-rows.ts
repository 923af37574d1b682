import { setImmediate as nextTurn } from "node:timers/promises";
import type { LiveSensorContext } from "../../core/context.ts";
import { LiveReader, type LiveRow } from "./read/live.ts";
import { reporterFor } from "./read/reporter.ts";
import { settingsOf } from "./read/settings.ts";
import type { RowParams } from "./row-params.ts";

/** A burst of live rows goes in by this many, so that writes and timers get their turn and no queue overflows. */
const ROWS_PER_TURN = 256;

export interface LiveInput {
  /** How messages name the input. */
  readonly name: string;
  readonly chunks: AsyncIterable<Uint8Array>;
  /** Nothing is emitted once this is aborted. */
  readonly signal: AbortSignal;
}

/**
 * Emits a row for each line of `chunks`, in any format of a log, and settles when they end. It does not end the
 * sensor. If `chunks` throws, so does this, and a line that was cut short is left out.
 */
export async function emitRows(
  { name, chunks, signal }: LiveInput,
  params: RowParams,
  context: LiveSensorContext<unknown>,
): Promise<void> {
  const reader = new LiveReader(name, { ...settingsOf(params), live: true }, reporterFor(context));
  const emit = async (rows: readonly LiveRow[]): Promise<void> => {
    for (const [row, { time, value }] of rows.entries()) {
      if (row % ROWS_PER_TURN === ROWS_PER_TURN - 1) await nextTurn();
      if (signal.aborted) return;
      if (!context.emit(value, time)) await context.ready();
    }
  };
  for await (const chunk of chunks) {
    await emit(await reader.take(chunk));
    if (signal.aborted) return;
  }
  await emit(await reader.take(undefined));
}
