// A pass over the times alone costs a fraction of reading the rows, and spares most logs the sort.
import { formatDuration, type Micros, SECOND } from "../../../core/time.ts";
import type { RowSink } from "./format.ts";
import type { LogFile } from "./input/log-file.ts";
import { IGNORE, type Part, type RecordedLog, scan } from "./recorded-log.ts";
import { RowClock } from "./time/row-clock.ts";

const HOUR: Micros = 3_600 * SECOND;

/** Watches a log's times for the places where they fall. */
class Falls {
  count = 0;
  rises = 0;
  /** Says where a fall first looked like the doing of the clock, and not of a late row. */
  suspicion: string | undefined;
  private readonly hasZone: boolean;
  private first = Number.NaN;
  private previous = Number.NaN;
  private step: Micros = 0;

  constructor(hasZone: boolean) {
    this.hasZone = hasZone;
  }

  add(time: Micros, line: number, part: Part): void {
    const { previous } = this;
    if (time > previous) {
      this.rises++;
      this.step = time - previous;
    } else if (time < previous) {
      this.count++;
      this.suspicion ??= this.suspect(time, `${part.file.name}:${line}`, part);
    } else if (Number.isNaN(previous)) this.first = time;
    this.previous = time;
  }

  private suspect(time: Micros, place: string, { timing }: Part): string | undefined {
    const { first, previous, step } = this;
    const back = `${place}: The time goes back by ${formatDuration(previous - time)}`;
    const span = previous - first;
    // Sensors that take turns in one log each start near its first date. A clock that was reset starts long before.
    if (timing.isDated ? time < first - Math.max(span, 24 * HOUR) : time < first + span / 4)
      return `${back}, as if the clock restarted, and the rows are sorted by time. Set \`order: file\` to keep the file's order, or \`order: time\` if sorting is right.`;
    const isHour = step < HOUR && Math.abs(previous + step - time - HOUR) <= step / 2 && span > HOUR;
    if (timing.unit !== "date" || !timing.isDated || this.hasZone || !isHour) return undefined;
    return `${back}, as if summer time ended, and the rows are sorted by time. Set \`zone\` if the times are local.`;
  }
}

export interface Order {
  readonly isSorted: boolean;
  readonly warning?: string | undefined;
}

/** Rotated logs are numbered from the newest, so files with dates are read from the earliest. */
export async function orderFiles(log: RecordedLog): Promise<void> {
  if (log.files.length === 1 || log.settings.order === "file") return;
  const starts = new Map<LogFile, Micros>();
  for await (const part of log.parts()) {
    const { file, timing } = part;
    if (!timing.isDated) return;
    const row = (time: Micros): void => void starts.set(file, starts.get(file) ?? time);
    const sink = new RowClock(log.settings, () => {}).timing(timing, { ...IGNORE, row });
    await scan(part, { time: timing.cells, timesOnly: true }, sink, () => starts.has(file));
  }
  log.files = log.files.toSorted((a, b) => (starts.get(a) ?? 0) - (starts.get(b) ?? 0));
}

export async function surveyOrder(log: RecordedLog, timesOnly = true): Promise<Order> {
  const { order, zone, value } = log.settings;
  if (order === "file") return { isSorted: true };
  const clock = new RowClock(log.settings, () => {});
  const falls = new Falls(zone !== undefined);
  for await (const part of log.parts()) {
    const sink: RowSink = {
      ...IGNORE,
      row: (time, _value, line) => falls.add(time, line, part),
      rows(times, _values, firstLine) {
        for (let row = 0; row < times.length; row++) falls.add(times[row] as Micros, firstLine + row, part);
      },
    };
    await scan(part, { time: part.timing.cells, timesOnly, value }, clock.timing(part.timing, sink));
  }
  // Mended times depend on the rows before them, so these must be the very rows that will be read.
  if (timesOnly && clock.hasMended && falls.count === 0) return surveyOrder(log, false);
  const isShuffled = falls.count * 2 > falls.rises;
  return {
    isSorted: falls.count === 0,
    warning: isShuffled || order === "time" ? undefined : falls.suspicion,
  };
}
