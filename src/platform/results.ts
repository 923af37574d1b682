import type { Clock } from "../core/clock.ts";
import type { ObjectHeader } from "../core/context.ts";
import { Deque } from "../core/deque.ts";
import { describeObject } from "../engine/channel/headers.ts";
import { type Outlet, tapOf } from "../engine/channel/outlet.ts";
import type { Pressure } from "../engine/channel/pressure.ts";
import { DEFAULT_QUEUE } from "../workflow/graph.ts";

export interface Result<Value = unknown> extends ObjectHeader {
  readonly value: Value;
}

export interface ResultSource {
  readonly outlet: Outlet;
  readonly pressure: Pressure;
  readonly clock: Clock;
  readonly finished: Promise<unknown>;
}

/** Collects from the moment of the call. A reader that falls behind pauses the sensors, as a `block` queue does. */
export function iterateResults({ outlet, pressure, clock, finished }: ResultSource): AsyncGenerator<Result> {
  const waiting = new Deque<Result>();
  let bytes = 0;
  let holding = false;
  let over = false;
  let wakeReader = (): void => {};
  const setHolding = (wanted: boolean): void => {
    if (wanted === holding) return;
    holding = wanted;
    if (wanted) pressure.hold();
    else pressure.release();
  };
  const tap = tapOf((value, header) => {
    const result = { value, ...describeObject(value, header, clock.now()) };
    waiting.push(result);
    bytes += result.size;
    if (waiting.length >= DEFAULT_QUEUE.size || bytes >= DEFAULT_QUEUE.bytes) setHolding(true);
    wakeReader();
  });
  const finish = (): void => {
    over = true;
    wakeReader();
  };
  outlet.connect(tap);
  finished.then(finish, finish);

  async function* read(): AsyncGenerator<Result> {
    try {
      while (waiting.length > 0 || !over) {
        const result = waiting.shift();
        if (result) {
          bytes -= result.size;
          yield result;
          continue;
        }
        const more = new Promise<void>((resolve) => {
          wakeReader = resolve;
        });
        setHolding(false);
        await more;
      }
      await finished;
    } finally {
      outlet.disconnect(tap);
      setHolding(false);
    }
  }
  return read();
}
