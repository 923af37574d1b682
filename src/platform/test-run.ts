import { setImmediate as nextTurn } from "node:timers/promises";
import type { Clock } from "../core/clock.ts";
import { MistakeError } from "../core/errors.ts";
import { MAIN_PORT } from "../core/stream.ts";
import { suggest } from "../core/suggest.ts";
import { type Micros, parseDuration } from "../core/time.ts";
import { VirtualClock } from "../core/virtual-clock.ts";
import type { RunEvent } from "../engine/observe/events.ts";
import { outputsOf } from "../engine/observe/taps.ts";
import type { Run } from "../engine/run/run.ts";
import type { Workflow } from "../workflow/graph.ts";
import type { RunOptions } from "./run.ts";
import { startRun } from "./run.ts";

export interface TestOutput<Value = unknown> {
  readonly value: Value;
  readonly time: Micros;
  readonly key: string | undefined;
}

/** A run on a clock that starts at 0 and moves only when told to. It keeps all that it emits and says. */
export interface TestRun extends Run {
  readonly events: readonly RunEvent[];
  /** Moves the clock on by a duration such as `"20ms"`, and runs all that falls due. */
  advance(duration: string | number): Promise<void>;
  /** What has left `node` or `node.port` so far. */
  outputs<Value = unknown>(output: string): TestOutput<Value>[];
}

/** Virtual time with real turns of the event loop, so that files, workers and promises still work. */
class TestClock extends VirtualClock implements Clock {
  private deferred = 0;

  override defer(callback: () => void): void {
    this.deferred++;
    setImmediate(() => {
      this.deferred--;
      callback();
    });
  }

  async pass(span: Micros): Promise<void> {
    const until = this.now() + span;
    do await this.idle();
    while (this.step(until));
    this.advanceTo(until);
  }

  private async idle(): Promise<void> {
    do await nextTurn();
    while (this.deferred > 0);
  }
}

export async function testWorkflow(workflow: Workflow, options: RunOptions = {}): Promise<TestRun> {
  const clock = new TestClock();
  const events: RunEvent[] = [];
  const onEvent = (event: RunEvent): void => {
    events.push(event);
    options.onEvent?.(event);
  };
  const run = (await startRun(workflow, { ...options, onEvent, clock })).offered();
  const kept = new Map<string, TestOutput[]>();
  for (const node of workflow.nodes) {
    for (const port of outputsOf(node)) {
      const name = port === MAIN_PORT ? node.name : `${node.name}.${port}`;
      const outputs: TestOutput[] = [];
      kept.set(name, outputs);
      run.subscribe(name, (value, time, key) => outputs.push({ value, time, key }));
    }
  }
  return {
    ...run,
    events,
    advance: async (duration) => {
      const span = parseDuration(duration) ?? -1;
      if (span < 0) throw new MistakeError({ message: `"${duration}" is not a duration, such as "20ms".` });
      await clock.pass(span);
    },
    outputs: (output) => {
      const outputs = kept.get(output);
      if (outputs) return [...outputs] as never;
      throw new MistakeError({
        message: `There is no output "${output}".`,
        hint: suggest(output, [...kept.keys()]),
      });
    },
  };
}
