import type { Batch } from "../../core/context.ts";
import { FaultError } from "../../core/errors.ts";
import { andThen, type Eventually } from "../../core/eventually.ts";
import type { Micros } from "../../core/time.ts";
import type { SensorTask } from "./sensor-task.ts";

const NO_ROWS: Batch = { times: [], values: [] };

/** A place in one recorded sensor's rows. */
export class Cursor {
  readonly sensor: SensorTask;
  batch: Batch = NO_ROWS;
  index = 0;
  /** The time of the row at `index`; the last row's while more are being read; `Infinity` at the end. */
  time: Micros = -Infinity;
  /** The share of the input that has been read, where the sensor knows it. */
  share: number | undefined;
  private readonly ahead: IteratorResult<Batch>[] = [];
  private batches: AsyncIterator<Batch> | Iterator<Batch> | undefined;

  constructor(sensor: SensorTask) {
    this.sensor = sensor;
  }

  get needsRows(): boolean {
    return this.index === this.batch.values.length && this.time !== Infinity;
  }

  /** Moves to the next row, and says whether the batch had one. */
  step(): boolean {
    if (++this.index === this.batch.values.length) return false;
    this.arrive();
    return true;
  }

  /** The batches that hold the next `rows` rows, which are still played afterwards. */
  async preview(rows: number): Promise<Batch[]> {
    const batches = [this.batch];
    for (let seen = this.batch.values.length; seen < rows && this.batches && this.time !== Infinity; ) {
      const next = await this.batches.next();
      this.ahead.push(next);
      if (next.done) break;
      batches.push(next.value);
      seen += next.value.values.length;
    }
    return batches;
  }

  readRows(): Eventually {
    this.batches ??= this.startReading();
    return andThen(this.ahead.shift() ?? this.batches.next(), (next) => {
      if (this.time === Infinity) return;
      this.batch = next.done ? NO_ROWS : next.value;
      this.index = 0;
      this.share = next.done ? 1 : next.value.share;
      if (next.done) this.time = Infinity;
      else if (this.batch.values.length > 0) this.arrive();
    });
  }

  close(): Eventually {
    const { batches } = this;
    this.batches = undefined;
    this.time = Infinity;
    // A reader that waits on a silent pipe cannot return, so this is not waited for. `onClose` is.
    Promise.resolve(batches?.return?.()).catch(() => {});
    return this.sensor.close();
  }

  private startReading(): AsyncIterator<Batch> | Iterator<Batch> {
    const rows = this.sensor.operator.read?.(this.sensor.createContext()) ?? [];
    return Symbol.asyncIterator in rows ? rows[Symbol.asyncIterator]() : rows[Symbol.iterator]();
  }

  private arrive(): void {
    const time = Math.floor(this.batch.times[this.index] as number);
    if (!(time >= this.time && Math.abs(time) <= Number.MAX_SAFE_INTEGER)) {
      const after = this.time === -Infinity ? "" : ` after ${this.time}`;
      throw new FaultError(
        "bad-time",
        `It gave the time ${time}${after}. Recorded times are microseconds, and never fall.`,
      );
    }
    this.time = time;
  }
}
