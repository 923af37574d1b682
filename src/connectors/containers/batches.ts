import type { Batch } from "../../core/context.ts";
import type { Micros } from "../../core/time.ts";

const BATCH_OBJECTS = 1_024;
const BATCH_BYTES = 2 ** 20;

/** Gathers objects into batches that are large for small values, and small for frames. */
export class Batcher {
  private times: Micros[] = [];
  private values: unknown[] = [];
  private ports: string[] = [];
  private bytes = 0;

  get isFull(): boolean {
    return this.times.length >= BATCH_OBJECTS || this.bytes >= BATCH_BYTES;
  }

  /** Give a port with every object, or with none. */
  add(time: Micros, value: unknown, bytes: number, port?: string): void {
    this.times.push(time);
    this.values.push(value);
    if (port !== undefined) this.ports.push(port);
    this.bytes += bytes;
  }

  /** The batch so far, unless it is empty. */
  take(share?: number): Batch[] {
    const { times, values, ports } = this;
    [this.times, this.values, this.ports, this.bytes] = [[], [], [], 0];
    return times.length > 0 ? [{ times, values, ports: ports.length > 0 ? ports : undefined, share }] : [];
  }
}
