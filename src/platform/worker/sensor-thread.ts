// The program of a worker thread that runs a sensor.
import type { Batch, LiveSensorContext } from "../../core/context.ts";
import type { SensorSpec } from "../../core/operator.ts";
import type { Params } from "../../core/params.ts";
import { BaseContext } from "../../engine/task/node-context.ts";
import { DEFAULT_QUEUE } from "../../workflow/graph.ts";
import { realClock } from "../real-clock.ts";
import { type SensorMessage, type SensorRequest, toRecord } from "./protocol.ts";
import { shareFrame } from "./shared-frames.ts";
import { enterThread } from "./thread-setup.ts";

/** With this many objects not yet taken, the sensor is asked to pause. */
const PAUSE_AT = 32;

const { data, operator, parent, tell, log } = await enterThread<SensorMessage>();
const sensor = operator as SensorSpec;
const source = {
  name: data.name,
  workflow: data.workflow,
  clock: realClock,
  live: data.mode !== "recorded",
  log,
  params: {} as Params,
};
const cleanUps: (() => void | Promise<void>)[] = [];
const awaitingRoom: (() => void)[] = [];
let untaken = 0;

const context: LiveSensorContext = Object.assign(new BaseContext(source), {
  onClose: (cleanUp) => void cleanUps.push(cleanUp),
  state: undefined,
  position: undefined,
  end: () => tell({ type: "end" }),
  ready: () => new Promise((resolve) => (untaken < PAUSE_AT ? resolve() : awaitingRoom.push(resolve))),
  emit: (value, time, port) => {
    if (untaken >= DEFAULT_QUEUE.size)
      log.drop("blocked", "The main thread cannot keep up with this sensor.");
    else {
      tell({ type: "emit", value: shareFrame(value), time, port });
      untaken++;
    }
    return untaken < PAUSE_AT;
  },
} satisfies Partial<LiveSensorContext>);

async function* readAll(): AsyncGenerator<Batch, undefined> {
  for await (const batch of sensor.read?.(context) ?? [])
    yield { ...batch, values: batch.values.map(shareFrame) };
}

const batches = readAll();

async function perform(type: "listen" | "read" | "close"): Promise<Batch | undefined> {
  if (type === "read") return (await batches.next()).value;
  await (type === "listen" ? sensor.listen?.(context) : Promise.all(cleanUps.map((cleanUp) => cleanUp())));
}

parent.on("message", ({ type, params }: SensorRequest) => {
  source.params = params ?? source.params;
  if (type !== "taken") {
    perform(type)
      .then((batch) => tell({ type: "done", batch }))
      .catch((error) => tell({ type: "done", error: toRecord(error, data.modulePath) }));
  } else if (--untaken < PAUSE_AT) for (const resume of awaitingRoom.splice(0)) resume();
});
