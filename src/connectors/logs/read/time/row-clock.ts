import { type Micros, SECOND } from "../../../../core/time.ts";
import { type RowSink, sendRows } from "../format.ts";
import type { LogSettings } from "../settings.ts";
import { RepeatedHour } from "./repeated-hour.ts";
import type { Timing } from "./timing.ts";
import { Unwrapper } from "./wraps.ts";

/** Keeps a quotient that should be whole from being rounded down to the number below. */
const NUDGE = 1e-4;

/** For `order: file`: a clock that restarts goes on a step after where it was, and one that wavers stands still. */
class NeverBack {
  private latest = -Infinity;
  private step: Micros = 0;
  private carried: Micros = 0;

  next(written: Micros): Micros {
    const change = written + this.carried - this.latest;
    if (change > 0 && change < Infinity) this.step = change;
    else if (change < 0 && -change >= this.step) this.carried += this.step - change;
    this.latest = Math.max(this.latest, written + this.carried);
    return this.latest;
  }
}

/**
 * Gives each row its time from what the row says and the rows before it. One clock serves one pass through a log,
 * and goes on from each of its files to the next.
 */
export class RowClock {
  /** Whether a time has been moved because of the rows before it. */
  hasMended = false;
  private readonly settings: LogSettings;
  private readonly note: (message: string) => void;
  private readonly neverBack: NeverBack | undefined;
  private unwrapper: Unwrapper | undefined;
  private rows = 0;

  constructor(settings: LogSettings, note: (message: string) => void) {
    this.settings = settings;
    this.note = note;
    this.neverBack = settings.order === "file" ? new NeverBack() : undefined;
  }

  /** Stands between a file's parser and `sink`. */
  timing(timing: Timing, sink: RowSink): RowSink {
    const { cells, rate, start, wraps, untilRepeat, isNewestFirst } = timing;
    if (start !== undefined) [this.rows, this.unwrapper] = [0, undefined];
    if (wraps.length > 0) {
      this.unwrapper ??= new Unwrapper(wraps, isNewestFirst, ({ name }) =>
        this.note(`The times pass ${name}, and are carried on. Set \`order: time\` to take them as written.`),
      );
    }
    const mender = untilRepeat
      ? new RepeatedHour(untilRepeat, isNewestFirst)
      : wraps.length > 0 && this.unwrapper;
    const origin = (start ?? 0) + (this.settings.offset ?? 0);
    const timeOf = (written: Micros): Micros => {
      const count = cells ? written : this.rows++ * SECOND;
      const mended = mender ? mender.next(count) : count;
      const time = origin + (rate === undefined ? mended : Math.floor(mended / rate + NUDGE));
      const kept = this.neverBack ? this.neverBack.next(time) : time;
      if (mended !== count || kept !== time) this.hasMended = true;
      return kept;
    };
    const send: RowSink["row"] = (time, value, line) => {
      if (Math.abs(time) <= Number.MAX_SAFE_INTEGER) sink.row(time, value, line);
      else sink.unreadable(line, "Its time is more than 285 years from 1970.");
    };
    const isAsWritten = cells && !mender && rate === undefined && origin === 0 && !this.neverBack;
    return {
      row: (written, value, line) => send(timeOf(written), value, line),
      rows(times, values, firstLine) {
        let isInRange = true;
        for (let row = 0; row < times.length && !isAsWritten; row++) {
          const time = timeOf(times[row] as Micros);
          times[row] = time;
          isInRange &&= Math.abs(time) <= Number.MAX_SAFE_INTEGER;
        }
        sendRows(isInRange ? sink : { ...sink, row: send, rows: undefined }, times, values, firstLine);
      },
      unreadable: (line, problem) => {
        // Where rows are timed by their count, a broken one counts too.
        this.rows++;
        sink.unreadable(line, problem);
      },
    };
  }
}
