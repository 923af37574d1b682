import type { Batch, LiveSensorContext } from "../../core/context.ts";
import type { SensorSpec } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import { liveContextOf } from "../../engine/sensors/live-context.ts";
import type { SensorMemory } from "../../engine/sensors/sensor-task.ts";
import { BaseContext } from "../../engine/task/node-context.ts";
import { DEFAULT_QUEUE } from "../../workflow/graph.ts";
import { type SensorMessage, type SensorRequest, toRecord } from "./protocol.ts";
import { shareFrame } from "./shared-frames.ts";
import type { Seat } from "./thread.ts";

/** With this many objects not yet taken, the sensor is asked to pause. */
const PAUSE_AT = 32;

/** On a worker thread: runs a sensor for the main thread. */
export function serveSensor(seat: Seat<SensorMessage>): (request: SensorRequest) => void {
  const { data, clock, log, tell } = seat;
  const sensor = seat.operator as SensorSpec;
  const { name, workflow, mode, modulePath } = data;
  const source = { name, workflow, clock, live: mode !== "recorded", log, params: {} as Params };
  const awaitingRoom: (() => void)[] = [];
  let cleanUps: (() => void | Promise<void>)[] | undefined = [];
  let untaken = 0;

  let unsent: Partial<SensorMemory> | undefined;

  function takeUnsent(): Partial<SensorMemory> | undefined {
    const taken = unsent;
    unsent = undefined;
    return taken;
  }

  const known: SensorMemory = { state: undefined, position: undefined };
  // A position must reach the main thread with the object that it stands for.
  const memory = new Proxy(known, {
    set: (target, name, value) => {
      if (!unsent) queueMicrotask(() => unsent && tell({ type: "memory", memory: takeUnsent() ?? {} }));
      unsent = { ...unsent, [name]: value };
      return Reflect.set(target, name, value);
    },
  });
  const onClose: LiveSensorContext["onClose"] = (cleanUp) =>
    void (cleanUps ? cleanUps.push(cleanUp) : cleanUp());
  const calls: Pick<LiveSensorContext, "emit" | "ready" | "end"> = {
    end: () => tell({ type: "end" }),
    ready: () => new Promise((resolve) => (untaken < PAUSE_AT ? resolve() : awaitingRoom.push(resolve))),
    emit: (value, time, port) => {
      if (untaken >= DEFAULT_QUEUE.size)
        log.drop("blocked", "The main thread cannot keep up with this sensor.");
      else {
        tell({ type: "emit", value: shareFrame(value), time, port, memory: takeUnsent() });
        untaken++;
      }
      return untaken < PAUSE_AT;
    },
  };
  const context = liveContextOf(Object.assign(new BaseContext(source), { onClose }), calls, () => memory);

  async function* readAll(): AsyncGenerator<Batch, undefined> {
    for await (const batch of sensor.read?.(context) ?? [])
      yield { ...batch, values: batch.values.map(shareFrame) };
  }

  const batches = readAll();

  async function perform(type: "listen" | "read" | "close"): Promise<Batch | undefined> {
    if (type === "read") return (await batches.next()).value;
    if (type === "listen") return void (await sensor.listen?.(context));
    const due = cleanUps ?? [];
    cleanUps = undefined;
    await Promise.all(due.map((cleanUp) => cleanUp()));
  }

  return (request) => {
    const { type, params } = request;
    if (request.type === "listen") Object.assign(known, request.memory);
    source.params = params ?? source.params;
    if (type !== "taken") {
      perform(type)
        .then((batch) => tell({ type: "done", of: type, batch }))
        .catch((error) => tell({ type: "done", of: type, error: toRecord(error, modulePath) }));
    } else if (--untaken < PAUSE_AT) for (const resume of awaitingRoom.splice(0)) resume();
  };
}
