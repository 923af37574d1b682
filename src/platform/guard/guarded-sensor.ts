import type { LiveSensorContext } from "../../core/context.ts";
import { allOf, andThen, type Eventually, guarded } from "../../core/eventually.ts";
import type { SensorSpec } from "../../core/operator.ts";
import { describeThrow } from "../../engine/task/node-error.ts";
import type { NodeLog } from "../../engine/task/node-log.ts";
import type { WorkflowNode } from "../../workflow/graph.ts";
import type { Guard } from "./guarded-executor.ts";
import { type Fault, Health } from "./health.ts";
import { admit, dismiss, marks } from "./main-thread.ts";
import { MARK } from "./watchdog-protocol.ts";

/** A sensor has no calls to succeed at, so it counts as recovered once it has run for this long. */
const WELL_AFTER_MS = 10_000;

/** Starts a sensor once. It ends by the clean-ups that it gives to `onClose`. */
export type Listen = (context: LiveSensorContext, guard: Guard) => Eventually;

/** Runs a live sensor, and after each fault closes it and starts it again, with backoff. */
export function listenAndRetry(
  node: WorkflowNode,
  log: NodeLog,
  context: LiveSensorContext,
  listen: Listen,
): Eventually {
  const health = new Health(node, "live", log);
  let life: (() => Eventually)[] | undefined;
  let timer: NodeJS.Timeout | undefined;
  let closing: Eventually;
  let isClosed = false;

  const cleanUp = (work: () => Eventually): Eventually =>
    guarded(work, (error) => log.warn(`It did not close cleanly: ${describeThrow(error, node.modulePath)}`));
  const stop = (): Eventually => {
    const cleanUps = life ?? [];
    life = undefined;
    clearTimeout(timer);
    closing = allOf([closing, ...cleanUps.map(cleanUp)]);
    return closing;
  };
  const restartAfter = (ms: number): void => {
    void stop();
    const onError = (error: unknown): void => {
      const message = `It did not open again: ${describeThrow(error, node.modulePath)}`;
      if (life) restartAfter(health.fault({ kind: "crash", message }));
    };
    timer = setTimeout(() => andThen(closing, () => (isClosed ? undefined : guarded(start, onError))), ms);
  };
  const start = (): Eventually => {
    const cleanUps: (() => Eventually)[] = [];
    life = cleanUps;
    const own: Partial<LiveSensorContext> = {
      onClose: (work) => void (life === cleanUps ? cleanUps.push(work) : cleanUp(work)),
      // What a sensor sends as it is closed for good still counts.
      emit: (value, time, port) => (life !== cleanUps && !isClosed) || context.emit(value, time, port),
      end: () => (life === cleanUps ? context.end() : undefined),
    };
    const guard: Guard = {
      health,
      onFault: (fault: Fault) => void (life === cleanUps && restartAfter(health.fault(fault))),
      onThreadLost: () => void (life === cleanUps && restartAfter(0)),
    };
    return andThen(listen(Object.assign(Object.create(context), own), guard), () => {
      if (life !== cleanUps || !health.isFailing) return;
      health.retrying();
      timer = setTimeout(() => health.recovered(), WELL_AFTER_MS).unref();
    });
  };
  context.onClose(() => {
    isClosed = true;
    return stop();
  });
  return start();
}

/** A module's sensor, run so that its `process.exit` is laid to its node. */
export function sensorOnMainThread(node: WorkflowNode, log: NodeLog): SensorSpec {
  const sensor = node.operator as SensorSpec;
  const listen: Listen = (context, guard) => {
    const id = admit({ node, isLive: true, onFault: guard.onFault });
    context.onClose(() => dismiss(id));
    const outer = marks[MARK.current] as number;
    marks[MARK.current] = marks[MARK.last] = id;
    try {
      return sensor.listen?.(context);
    } finally {
      marks[MARK.current] = outer;
    }
  };
  const read: SensorSpec["read"] = (context) => {
    const id = admit({ node, isLive: false, onFault: ({ message }) => context.fail(new Error(message)) });
    context.onClose(() => dismiss(id));
    marks[MARK.last] = id;
    return sensor.read?.(context) ?? [];
  };
  return {
    ...sensor,
    listen: sensor.listen && ((context) => listenAndRetry(node, log, context, listen)),
    read: sensor.read && read,
  };
}
