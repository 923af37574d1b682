import type { Clock } from "../core/clock.ts";
import { FaultError, MistakeError, messageOf } from "../core/errors.ts";
import { MAIN_PORT } from "../core/stream.ts";
import type { Micros } from "../core/time.ts";
import { type Outlet, tapOf } from "../engine/channel/outlet.ts";
import { Conductor, type ConductorOptions } from "../engine/conductor.ts";
import type { Engine, RunStats } from "../engine/engine.ts";
import type { RunEvent } from "../engine/observe/events.ts";
import type { LiveFeed } from "../engine/sensors/live-feed.ts";
import type { SensorTask } from "../engine/sensors/sensor-task.ts";
import { input as inputOperator } from "../operators/input.ts";
import type { Workflow } from "../workflow/graph.ts";
import { createExecutor } from "./create-executor.ts";
import { realClock } from "./real-clock.ts";
import { iterateResults, type Result } from "./results.ts";
import { sensorOnWorker } from "./worker/worker-sensor.ts";

export interface RunOptions {
  /** Plays recorded input by the clock, this many times faster than real time. */
  readonly pace?: number;
  /** A folder in which state is kept over a restart. */
  readonly state?: string;
  /** False keeps one plan, where a live or paced run with a goal would adapt it to the costs that it measures. */
  readonly adapt?: boolean;
  /** Gets notes, warnings and the rest. Without it, warnings go to standard error. */
  onEvent?(event: RunEvent): void;
}

/** The way into a node that has `use: input`. */
export interface RunInput {
  /** False asks the caller to wait for `ready` before it pushes more. */
  push(value: unknown, time?: Micros): boolean;
  ready(): Promise<void>;
  end(): void;
}

/** A running workflow. An output is named as in `from`: `node` or `node.port`. */
export interface Run {
  /** Settles when all input has ended and drained. Rejects if the run failed. */
  readonly finished: Promise<RunStats>;
  input(node: string): RunInput;
  /** Calls `listener` with each object from now on, until the function that it returns is called. */
  subscribe<Value = unknown>(
    output: string,
    listener: (value: Value, time: Micros, key: string | undefined) => void,
  ): () => void;
  /** Each object from now on, with its header. */
  results<Value = unknown>(output: string): AsyncIterableIterator<Result<Value>>;
  stats(): RunStats;
  /** Takes no more input, and drains what is under way. */
  stop(): Promise<RunStats>;
  /** Ends at once, and counts what was under way as dropped. */
  abort(): Promise<RunStats>;
}

export function warnOnStandardError(event: RunEvent): void {
  if (event.type === "warning") console.warn(`${event.node ?? "tutti"}: ${event.message}`);
}

export interface StartOptions extends RunOptions {
  readonly clock?: Clock;
  readonly profiled?: ConductorOptions["profiled"];
  /** Ends the run if it comes while the nodes are opening. */
  readonly signal?: AbortSignal;
}

/** Plans a workflow and opens its nodes. */
export async function startConductor(workflow: Workflow, options: StartOptions): Promise<Conductor> {
  const { pace, state, adapt, profiled, clock = realClock, onEvent: report = warnOnStandardError } = options;
  if (pace !== undefined && !(pace > 0 && Number.isFinite(pace))) {
    throw new MistakeError({ message: `The pace must be a number above 0, not ${pace}.` });
  }
  const keepsState = state !== undefined;
  const conductor = new Conductor(workflow, {
    clock,
    adapt,
    profiled,
    pace,
    report,
    createExecutor,
    sensorOnWorker,
    keepsState,
  });
  if (keepsState) {
    const { keepState } = await import("./state/keep-state.ts");
    await keepState(conductor, state, report);
  }
  const abort = (): void => conductor.engine.abort();
  options.signal?.addEventListener("abort", abort);
  if (options.signal?.aborted) abort();
  await conductor.start().finally(() => options.signal?.removeEventListener("abort", abort));
  return conductor;
}

function inputOf(engine: Engine, name: string): RunInput {
  const sensor = engine.part(name) as SensorTask;
  if (sensor.node.operator !== inputOperator) {
    throw new MistakeError({
      message: `Nothing can be pushed into "${name}".`,
      hint: 'Give it "use: input".',
    });
  }
  const feed = engine.sensors.feedOf(sensor) as LiveFeed;
  return {
    push: (value, time) => {
      if (feed.finished) throw new FaultError("input-ended", `The input "${name}" has ended.`);
      // A caller that pushes has had its turn to subscribe.
      engine.sensors.begin();
      return feed.emit(value, time);
    },
    ready: () => feed.ready(),
    end: () => feed.finish(),
  };
}

export function runOf(conductor: Conductor): Run {
  const { engine } = conductor;
  const { clock } = engine;
  const finished = conductor.finished().then(() => engine.stats());
  // A program may learn of a failure from `stop` or `results`, and never look here.
  finished.catch(() => {});
  const find = (output: string): { node: string; outlet: Outlet } => {
    const [node = "", port = MAIN_PORT] = output.split(".");
    return { node, outlet: engine.part(node).outlet(port) };
  };
  return {
    finished,
    input: (name) => inputOf(engine, name),
    subscribe: (output, listener) => {
      const { outlet } = find(output);
      const tap = tapOf((value, header) => {
        try {
          listener(value as never, header.time, header.key);
        } catch (cause) {
          engine.abort(
            new FaultError("listener-failed", `A listener to ${output} threw: ${messageOf(cause)}`, {
              cause,
            }),
          );
        }
      });
      outlet.connect(tap);
      return () => outlet.disconnect(tap);
    },
    results: (output) => {
      const { node, outlet } = find(output);
      return iterateResults({
        outlet,
        pressure: engine.part(node).environment.pressure,
        clock,
        finished,
      }) as never;
    },
    stats: () => engine.stats(),
    stop: () => {
      engine.stop();
      return finished;
    },
    abort: () => {
      engine.abort();
      return finished;
    },
  };
}

/** Plans and starts a workflow. To see its first objects, subscribe before awaiting anything else. */
export async function startWorkflow(workflow: Workflow, options: RunOptions = {}): Promise<Run> {
  return runOf(await startConductor(workflow, options));
}
