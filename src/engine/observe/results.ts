import type { ObjectHeader } from "../../core/context.ts";
import { Deque } from "../../core/deque.ts";
import { DEFAULT_QUEUE } from "../../workflow/graph.ts";
import { describeObject } from "../channel/headers.ts";
import { Pressure } from "../channel/pressure.ts";
import type { RunController } from "../run/run-controller.ts";

export interface Result<Value = unknown> extends ObjectHeader {
  readonly value: Value;
}

/** Collects from the moment of the call. A reader that falls behind pauses the sensors, as a `block` queue does. */
export function iterateResults(run: RunController, output: string): AsyncGenerator<Result> {
  const { taps, clock, finished } = run;
  const pressure = new Pressure();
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
  const untap = taps.add(
    output,
    (value, header) => {
      const result = {
        value,
        ...describeObject(value, header, clock.now()),
        time: run.shownTimeOf(header),
      };
      waiting.push(result);
      bytes += result.size;
      if (waiting.length >= DEFAULT_QUEUE.size || bytes >= DEFAULT_QUEUE.bytes) setHolding(true);
      wakeReader();
    },
    pressure,
  );
  const finish = (): void => {
    over = true;
    wakeReader();
  };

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
      untap();
      setHolding(false);
    }
  }
  return read();
}
